package dev.delayq;

import static java.time.Duration.ofMillis;
import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.rabbitmq.client.AMQP.BasicProperties;
import com.rabbitmq.client.Channel;
import com.rabbitmq.client.ConnectionFactory;
import dev.delayq.devbroker.LocalNode;
import dev.delayq.devbroker.TcpProxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.function.IntPredicate;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** Order, time and memory when many messages, or large ones, are parked. */
@Tag("slow")
class ManyParkedIT {
  private static final int SMALL = 256;
  private static final int LARGEST = 16 * 1024 * 1024;

  @RegisterExtension final Fixture test = new Fixture();

  @Test
  void peeksOfAnyLengthLeaveTheOldestFirst() throws Exception {
    ParkedMessages parked = test.open().admin().parked();
    park(0, 2_500, SMALL);

    for (int limit : List.of(1, 200, 33, 1_000, 10_000, 20, 10_000)) {
      assertThat(numbers(parked.peek(limit)))
          .as("peek(%d)", limit)
          .isEqualTo(range(Math.min(limit, 2_500), number -> true));
    }
  }

  @Test
  void whatAReplayOrADiscardLeavesIsOldestFirst() throws Exception {
    ParkedMessages parked = test.open().admin().parked();
    park(0, 1_500, SMALL);

    assertThat(parked.replay(where(number -> number % 3 == 0))).isEqualTo(500);
    park(1_500, 2_000, SMALL);
    assertThat(parked.discard(where(number -> number % 3 == 1 || number >= 1_900))).isEqualTo(733);

    assertThat(numbers(parked.peek(10_000)))
        .isEqualTo(range(1_900, n -> n % 3 == 2 || (n % 3 == 0 && n >= 1_500)));
    assertThat(test.depth(test.name)).isEqualTo(500);
  }

  @Test
  void aFilterThatThrowsKeepsTheOrderAndALostConnectionKeepsTheMessages() throws Exception {
    TcpProxy proxy = test.proxy();
    ParkedMessages fragile = test.open(test.builderThrough(proxy)).admin().parked();
    ParkedMessages parked = test.open().admin().parked();
    park(0, 600, SMALL);

    Runnable fail =
        () -> {
          throw new ArithmeticException();
        };
    assertThatThrownBy(() -> parked.discard(failingAt(100, fail)))
        .isInstanceOf(ArithmeticException.class);
    assertThat(numbers(parked.peek(1_000))).isEqualTo(range(600, number -> true));

    assertThatThrownBy(() -> fragile.peek(failingAt(300, proxy::cut), 1))
        .isInstanceOf(DelayQueueException.class);
    Eventually.holds(() -> assertThat(test.depth(test.name + ".parked")).isEqualTo(600));
    assertThat(numbers(parked.peek(1_000)))
        .containsExactlyInAnyOrderElementsOf(range(600, number -> true));
  }

  @Test
  void aUserNeedsNoConfigurePermission() throws Exception {
    LocalNode node = Brokers.administered();
    String virtualHost = test.useOwnVirtualHost();
    test.open().schedule("declares the route", ofMillis(100));
    park(0, 300, SMALL);
    node.ctl("add_user", test.name, "pw");
    node.ctl("set_permissions", "-p", virtualHost, test.name, "^$", "\\.in$", "\\.parked$");
    ConnectionFactory factory = test.factory();
    factory.setUsername(test.name);
    factory.setPassword("pw");
    DelayQueue.Builder builder = DelayQueue.builder().name(test.name).connectionFactory(factory);
    ParkedMessages parked = test.open(builder.provisionedUpTo(ofMillis(100))).admin().parked();

    assertThat(parked.replay(where(number -> number % 2 == 0))).isEqualTo(150);
    assertThat(parked.discard(where(number -> number < 100))).isEqualTo(50);
    assertThat(numbers(parked.peek(1_000))).isEqualTo(range(300, n -> n >= 100 && n % 2 == 1));
  }

  /** This many also take a second consumer tag, because a prefetch ends at 65,535. */
  @Test
  @Timeout(value = 15, unit = MINUTES)
  void oneInAHundredIsReplayedFromAHundredThousand() throws Exception {
    DelayQueue queue = test.open();
    ParkedMessages parked = queue.admin().parked();
    park(0, 100_000, SMALL);

    assertThat(parked.replay(where(number -> number % 100 == 0))).isEqualTo(1_000);

    assertThat(test.consume(queue).await(1_000))
        .extracting(call -> Integer.valueOf(call.delivery().id()))
        .containsExactlyInAnyOrderElementsOf(range(100_000, number -> number % 100 == 0));
    List<Integer> left = new ArrayList<>();
    parked.peek(where(number -> !left.add(number)), 1);
    assertThat(left).isEqualTo(range(100_000, number -> number % 100 != 0));
  }

  @Test
  void largeBodiesBehindSmallOnesAreReplayedOnASmallHeap(@TempDir Path directory) throws Exception {
    // A node of its own: a shared 3.13 node lost all its quorum queues during this load.
    test.use(test.closeAfter(Brokers.privateNode().start()).uri());
    test.open();
    park(0, 127, SMALL);
    park(127, 157, LARGEST);
    Path output = directory.resolve("output");

    Process process = ChildJvm.start(Replayer.class, output, List.of(test.uri(), test.name));
    test.closeAfter(process::destroyForcibly);

    assertThat(process.waitFor(4, MINUTES)).isTrue();
    assertThat(process.exitValue()).as(Files.readString(output)).isZero();
    assertThat(test.depth(test.name)).isEqualTo(157);
    assertThat(test.depth(test.name + ".parked")).isZero();
  }

  /** Replays the messages whose bodies are as they were parked. */
  static final class Replayer {
    private Replayer() {}

    public static void main(String[] arguments) throws Exception {
      ConnectionFactory factory = new ConnectionFactory();
      factory.setUri(arguments[0]);
      ExecutorService dispatcher = slowerThanTheSocket();
      factory.setSharedExecutor(dispatcher);
      try (DelayQueue queue =
          DelayQueue.builder().connectionFactory(factory).name(arguments[1]).build()) {
        queue.admin().parked().replay(Replayer::isIntact);
      } finally {
        dispatcher.shutdown();
      }
    }

    /** Hands deliveries over as late as a slow disk would make it. */
    private static ExecutorService slowerThanTheSocket() {
      return new ThreadPoolExecutor(1, 1, 0, MINUTES, new LinkedBlockingQueue<>()) {
        @Override
        protected void beforeExecute(Thread thread, Runnable work) {
          Eventually.passes(Instant.now().plusMillis(400));
        }
      };
    }

    private static boolean isIntact(ParkedMessage message) {
      byte[] body = message.body();
      return body[body.length - 1] == (byte) Integer.parseInt(message.id());
    }
  }

  /** Puts numbered messages straight into the parked queue, which is quicker than failing them. */
  private void park(int from, int to, int bytes) throws Exception {
    Channel channel = test.channel();
    for (int number = from; number < to; number++) {
      byte[] body = new byte[bytes];
      body[bytes - 1] = (byte) number;
      BasicProperties properties =
          new BasicProperties.Builder().messageId(String.valueOf(number)).deliveryMode(2).build();
      channel.basicPublish("", test.name + ".parked", properties, body);
      if (bytes == LARGEST || number % 1_000 == 0 || number == to - 1) {
        channel.waitForConfirmsOrDie(Eventually.TIMEOUT.toMillis());
      }
    }
  }

  private static Predicate<ParkedMessage> failingAt(int failing, Runnable fault) {
    return where(
        number -> {
          if (number == failing) {
            fault.run();
          }
          return false;
        });
  }

  private static Predicate<ParkedMessage> where(IntPredicate chosen) {
    return message -> chosen.test(Integer.parseInt(message.id()));
  }

  private static List<Integer> numbers(List<ParkedMessage> messages) {
    return messages.stream().map(message -> Integer.valueOf(message.id())).toList();
  }

  private static List<Integer> range(int end, IntPredicate chosen) {
    return IntStream.range(0, end).filter(chosen).boxed().toList();
  }
}
