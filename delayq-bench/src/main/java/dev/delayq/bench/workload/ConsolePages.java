package dev.delayq.bench.workload;

import dev.delayq.bench.measure.Sample;
import dev.delayq.bench.measure.Timeouts;
import dev.delayq.bench.peer.Peer;
import dev.delayq.bench.report.Metric;
import dev.delayq.bench.server.RabbitMq;
import dev.delayq.console.Console;
import dev.delayq.console.ConsoleServer;
import dev.delayq.devbroker.LocalNode;
import dev.delayq.inspect.Fleet;
import java.io.IOException;
import java.net.CookieManager;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.awaitility.core.ConditionTimeoutException;

/** Times each page of a fresh console over HTTP, and checks that it shows what is on the broker. */
final class ConsolePages {
  private static final Peer PEER = Peer.DELAYQ_KEYED_HISTORY;
  private static final Duration TIME_TO_COMPLETE = Duration.ofMinutes(3);
  private static final int WARM_VISITS = 5;

  /**
   * The console keeps its quickest answers for two seconds, and these must not be all that is
   * timed.
   */
  private static final Duration BETWEEN_VISITS = Duration.ofSeconds(3);

  /** What a page shows is a list of regular expressions. */
  private record Page(Metric warm, String address, List<String> shows) {
    boolean isWhole(HttpResponse<String> response) {
      String html = response.body();
      return response.statusCode() == 200
          && !html.contains("<progress")
          && !html.contains("note error")
          && shows.stream().allMatch(wanted -> Pattern.compile(wanted).matcher(html).find());
    }
  }

  private final Runner runner;
  private final BusyQueue queue;
  private final URI link;
  private final HttpClient browser =
      HttpClient.newBuilder()
          .cookieHandler(new CookieManager())
          .connectTimeout(Timeouts.LIMIT)
          .build();
  private final List<Page> opened = new ArrayList<>();
  private double slowestMillis;
  private String lastPage = "";

  private ConsolePages(Runner runner, BusyQueue queue, URI link) {
    this.runner = runner;
    this.queue = queue;
    this.link = link;
  }

  /** A failure is shown in place of the figure that is recorded last. */
  static void run(Runner runner) {
    if (runner.peers().contains(PEER)) {
      runner.attempt(Metric.CONSOLE_SLOWEST, PEER, () -> onFreshNode(runner));
    }
  }

  private static void onFreshNode(Runner runner) throws Exception {
    try (LocalNode node = LocalNode.builder().management().productionTimeouts().start()) {
      BusyQueue queue =
          new BusyQueue(RabbitMq.newName(), runner.scaled(1_000_000), runner.scaled(100_000));
      queue.fill(new RabbitMq(node.uri()));
      awaitStatistics(node, queue);
      while (!runner.hasThirdsOfRounds(1, Metric.CONSOLE_SLOWEST, PEER)) {
        System.gc();
        try (Fleet fleet = Fleet.ofVirtualHost(node.uri(), node.managementUri());
            Console console = Console.of(fleet).build();
            ConsoleServer server = ConsoleServer.start(console, 0)) {
          new ConsolePages(runner, queue, server.link()).measure();
        }
      }
    }
  }

  /** The management API's counts lag, which is no time of the console's. */
  private static void awaitStatistics(LocalNode node, BusyQueue queue) {
    try (Fleet fleet = Fleet.ofVirtualHost(node.uri(), node.managementUri())) {
      Timeouts.await("the broker's statistics", Timeouts.LIMIT)
          .until(
              () ->
                  fleet.queue(queue.name()).map(each -> each.parked().value()).orElse(0L)
                      >= queue.parked());
    }
  }

  private void measure() throws Exception {
    var unused = get(link);
    openEachPage();
    for (int visit = 0; visit < WARM_VISITS; visit++) {
      Thread.sleep((long) (BETWEEN_VISITS.toMillis() * runner.scale()));
      for (Page page : opened) {
        long start = System.nanoTime();
        HttpResponse<String> response = get(link.resolve(page.address()));
        double millis = millisSince(start);
        if (!page.isWhole(response)) {
          throw notWhole(page);
        }
        record(page.warm(), millis);
      }
    }
    String other = BusyQueue.pendingKey(1);
    open(
        Metric.OTHER_MESSAGE_FIRST,
        Metric.MESSAGE_WARM,
        "message?queue=%s&key=%s".formatted(queue.name(), other),
        BusyQueue.startOfBody(other),
        "Scheduled");
    record(Metric.CONSOLE_SLOWEST, slowestMillis);
  }

  private void openEachPage() {
    String name = queue.name();
    String oldest = BusyQueue.pendingKey(0);
    String parked = ">" + number(queue.parked()) + "<";
    String keys = ">" + number(queue.pending()) + " messages with a key";

    open(Metric.OVERVIEW_FIRST, Metric.OVERVIEW_WARM, "./", name, parked, "Examined");
    open(Metric.QUEUE_FIRST, Metric.QUEUE_WARM, "queue?name=" + name, keys, "Parked <b" + parked);
    open(Metric.SEARCH_FIRST, Metric.SEARCH_WARM, "search?q=order-", ">order-\\d+</a>");
    open(
        Metric.MESSAGE_FIRST,
        Metric.MESSAGE_WARM,
        "message?queue=%s&key=%s".formatted(name, oldest),
        BusyQueue.startOfBody(oldest),
        "Scheduled");
    open(
        Metric.TIMELINE_FIRST,
        Metric.TIMELINE_WARM,
        "history?id=" + BusyQueue.parkedKey(0),
        "Scheduled",
        String.join("|", BusyQueue.ERRORS));
    open(Metric.RECURRING_FIRST, Metric.RECURRING_WARM, "recurring", BusyQueue.JOB, "Handled");
    String group = number(queue.inFirstGroup());
    open(
        Metric.PARKED_FIRST,
        Metric.PARKED_WARM,
        "parked",
        BusyQueue.ERRORS.get(0),
        ">" + group + "<");
    open(Metric.GROUP_FIRST, Metric.GROUP_WARM, linkTo("parked-group"), ">failed-\\d+</a>");
    open(
        Metric.PARKED_ONE_FIRST,
        Metric.PARKED_ONE_WARM,
        linkTo("parked-message"),
        BusyQueue.startOfBody("failed-\\d+"));
  }

  /** Loads a page again and again until it is whole, as its own refresh would. */
  private void open(Metric first, Metric warm, String address, String... shows) {
    Page page = new Page(warm, address, List.of(shows));
    long start = System.nanoTime();
    try {
      Timeouts.await(address, TIME_TO_COMPLETE)
          .pollDelay(Duration.ZERO)
          .until(() -> page.isWhole(get(link.resolve(address))));
    } catch (ConditionTimeoutException never) {
      throw notWhole(page);
    }
    record(first, millisSince(start));
    opened.add(page);
  }

  private String linkTo(String page) {
    Matcher found = Pattern.compile("href=\"(" + page + "\\?[^\"]+)").matcher(lastPage);
    if (!found.find()) {
      throw new IllegalStateException("there is no link to " + page);
    }
    return found.group(1).replace("&amp;", "&");
  }

  private HttpResponse<String> get(URI address) throws IOException, InterruptedException {
    long start = System.nanoTime();
    HttpResponse<String> response =
        browser.send(
            HttpRequest.newBuilder(address).timeout(Timeouts.LIMIT).build(),
            HttpResponse.BodyHandlers.ofString());
    slowestMillis = Math.max(slowestMillis, millisSince(start));
    lastPage = response.body();
    return response;
  }

  private IllegalStateException notWhole(Page page) {
    String words = lastPage.replaceAll("<[^>]*>", " ").replaceAll("\\s+", " ");
    return new IllegalStateException(
        "%s lacks one of %s, or shows progress or an error: %.1000s"
            .formatted(page.address(), page.shows(), words));
  }

  private void record(Metric metric, double millis) {
    runner.record(metric, PEER, Sample.of(millis));
  }

  private static String number(int value) {
    return String.format(Locale.ROOT, "%,d", value);
  }

  private static double millisSince(long start) {
    return (System.nanoTime() - start) / 1e6;
  }
}
