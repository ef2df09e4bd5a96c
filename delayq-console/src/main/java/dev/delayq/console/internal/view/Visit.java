package dev.delayq.console.internal.view;

import dev.delayq.console.internal.text.Query;
import dev.delayq.console.internal.text.Words;
import dev.delayq.console.internal.work.Answer;
import dev.delayq.console.internal.work.Answers.Demand;
import dev.delayq.console.internal.work.Progress;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** One request: what was asked, by whom, and how current its page is. Not thread-safe. */
public final class Visit {
  /** For all its answers together. What is not there by then shows its progress. */
  private static final Duration PATIENCE = Duration.ofMillis(500);

  private static final Duration CLICK_LASTS = Duration.ofHours(1);
  private static final Duration OUTDATED = Duration.ofMinutes(2);

  /** Who looks, and what the console lets them. */
  public record Rights(String name, boolean mayAct, boolean seesBodies) {}

  /** Ends a page that cannot be drawn before an answer is there. */
  public static final class NotYet extends RuntimeException {
    private static final long serialVersionUID = 1;
    private final transient Progress progress;

    NotYet(Progress progress) {
      super(null, null, false, false);
      this.progress = progress;
    }

    public Progress progress() {
      return progress;
    }
  }

  private final String page;
  private final Query query;
  private final Rights rights;
  private final Map<String, String> formFields;
  private final long deadline = System.nanoTime() + PATIENCE.toNanos();
  private int reloadSeconds;
  private @Nullable Instant oldest;
  private @Nullable Instant outdated;

  public Visit(String page, Query query, Rights rights, Map<String, String> formFields) {
    this.page = page;
    this.query = query;
    this.rights = rights;
    this.formFields = formFields;
  }

  public Query query() {
    return query;
  }

  public Rights rights() {
    return rights;
  }

  public boolean mayAct() {
    return rights.mayAct();
  }

  public Map<String, String> formFields() {
    return formFields;
  }

  public Demand demand() {
    return new Demand(refreshed().orElse(Instant.EPOCH), deadline);
  }

  /** The target of a form that agrees to read these parked queues, or with none this message. */
  public Query consent(List<String> queues) {
    Query target = Query.of("page", page, "query", lasting(), "asked", Instant.now());
    for (String queue : queues) {
      target = target.plus("read", queue);
    }
    return target;
  }

  /** A bookmark asks for nothing, and a time to come would ask again at every reload. */
  private Optional<Instant> refreshed() {
    Instant now = Instant.now();
    return query
        .instant("fresh")
        .filter(at -> !at.isAfter(now) && at.isAfter(now.minus(CLICK_LASTS)));
  }

  /** Notes that the page shows this answer, and so must be loaded again while it is worked on. */
  public <T> Answer<T> show(Answer<T> answer) {
    if (answer.progress().isPresent()) {
      reloadIn(answer.value().isPresent() ? 3 : 1);
      if (answer.value().isPresent() && answer.asOf().isBefore(Instant.now().minus(OUTDATED))) {
        outdated = answer.asOf();
      }
    }
    if (answer.value().isPresent() && (oldest == null || answer.asOf().isBefore(oldest))) {
      oldest = answer.asOf();
    }
    return answer;
  }

  /** Like {@link #show}, for an answer without which there is no page. */
  public <T> T need(Answer<T> answer) {
    if (show(answer).failure().isPresent()) {
      throw answer.failure().get();
    }
    return answer.value().orElseThrow(() -> new NotYet(answer.progress().orElseGet(Progress::new)));
  }

  public void reloadIn(int seconds) {
    reloadSeconds = reloadSeconds == 0 ? seconds : Math.min(reloadSeconds, seconds);
  }

  /** For a page with something to type or to confirm. */
  public void holdStill() {
    reloadSeconds = 0;
  }

  /** For a page with a filter, which cannot be typed in while the page loads itself again. */
  public void holdStillIfAsked() {
    if (!query.text("still").isEmpty()) {
      holdStill();
    }
  }

  public OptionalInt reloadSeconds() {
    return reloadSeconds == 0 ? OptionalInt.empty() : OptionalInt.of(reloadSeconds);
  }

  public Optional<Instant> oldestAnswer() {
    return Optional.ofNullable(oldest);
  }

  /** The time of an old answer that stands in for a newer one, as after nobody looked for long. */
  public Optional<Instant> outdated() {
    return Optional.ofNullable(outdated);
  }

  /** This page, with one field changed. */
  public String here(String name, Object value) {
    return lasting().with(name, value).link(page);
  }

  private Query lasting() {
    return query.without("done").without("count").without("of").without("still");
  }

  public String refreshLink() {
    return here("fresh", Instant.now());
  }

  public ZoneId zone() {
    return ZoneId.systemDefault();
  }

  public String time(Instant at) {
    return Words.time(at, zone());
  }

  public String relative(Instant at) {
    return Words.relative(at, Instant.now());
  }
}
