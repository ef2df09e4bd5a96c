package dev.delayq;

import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.rabbitmq.client.Command;
import com.rabbitmq.client.ConnectionFactory;
import com.rabbitmq.client.TrafficListener;
import com.rabbitmq.client.impl.CredentialsProvider;
import dev.delayq.devbroker.TcpProxy;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Errors on the client's own threads, and threads that a failure leaves behind. */
@Tag("slow")
class ThreadFaultsIT {
  @RegisterExtension final Fixture test = new Fixture();
  private final AtomicBoolean armed = new AtomicBoolean();

  @ParameterizedTest
  @CsvSource({
    "publisher, channel.open",
    "publisher, confirm.select",
    "publisher, basic.publish",
    "declarer, queue.declare",
    "declarer, queue.bind",
    "flush, queue.declare",
    "consumer, basic.ack",
    "key-reader, basic.consume",
    "AMQP Connection, basic.ack",
    "AMQP Connection, basic.deliver"
  })
  void theClientRecoversFromAnError(String thread, String method) {
    DelayQueue queue = open(failingOnce(thread, method));
    Recorder handler = test.consume(queue);
    armed.set(true);

    queue.schedule("plain", ofMillis(100));
    queue.schedule(Message.of("keyed").withKey("k"), ofMillis(200));

    handler.awaitAll(List.of("plain", "keyed"));
    Eventually.holds(() -> assertThat(armed).as("the error is yet to be thrown").isFalse());
    queue.schedule("after", ofMillis(300));
    handler.await("after");
    Eventually.holds(() -> assertThat(queue.health().problems()).isEmpty());
  }

  @Test
  void theClientRecoversFromAnErrorWhileItReconnects() {
    TcpProxy proxy = test.proxy();
    ConnectionFactory factory = failingOnce("reconnect", "connection.open");
    factory.setHost("127.0.0.1");
    factory.setPort(proxy.port());
    DelayQueue queue = open(factory);
    Recorder handler = test.consume(queue);
    armed.set(true);

    proxy.cut();
    queue.schedule("m", ofMillis(100));

    handler.await("m");
    assertThat(armed).isFalse();
    Eventually.holds(() -> assertThat(queue.health().problems()).isEmpty());
  }

  @Test
  void aCredentialsProviderThatThrowsForAWhileIsAskedAgain() {
    TcpProxy proxy = test.proxy();
    AtomicInteger refusals = new AtomicInteger();
    ConnectionFactory factory = test.factory();
    String user = factory.getUsername();
    String password = factory.getPassword();
    factory.setHost("127.0.0.1");
    factory.setPort(proxy.port());
    factory.setCredentialsProvider(
        new CredentialsProvider() {
          @Override
          public String getUsername() {
            if (armed.get()) {
              refusals.incrementAndGet();
              throw new IllegalStateException("the vault is sealed");
            }
            return user;
          }

          @Override
          public String getPassword() {
            return password;
          }
        });
    DelayQueue queue = open(factory);
    Recorder handler = test.consume(queue);

    armed.set(true);
    queue.schedule("on the open connection", Duration.ZERO);
    proxy.cut();
    Eventually.holds(() -> assertThat(refusals).hasValueGreaterThan(5));
    assertThat(Fixture.awaitProblem(queue, Health.Kind.DISCONNECTED)).contains("sealed");
    armed.set(false);

    queue.schedule("m", ofMillis(100));
    handler.await("m");
    Eventually.holds(() -> assertThat(queue.health().problems()).isEmpty());
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  @SuppressWarnings("ThreadLocalUsage") // It lasts for one test.
  void failedConsumeCallsLeaveNoThreads(boolean queueExists) throws Exception {
    String named = test.queueName("named");
    if (queueExists) {
      test.channel().queueDeclare(named, true, false, false, Map.of("x-queue-type", "classic"));
      test.channel().basicConsume(named, true, "", false, true, null, (t, m) -> {}, t -> {});
    }
    DelayQueue queue = test.open();
    // Each new thread inherits a mark, which it keeps until it has ended or is collected.
    Collection<WeakReference<Object>> marks = new ConcurrentLinkedQueue<>();
    ThreadLocal<Object> marker =
        new InheritableThreadLocal<>() {
          @Override
          protected Object childValue(Object parent) {
            Object mark = new Object();
            marks.add(new WeakReference<>(mark));
            return mark;
          }
        };

    marker.set(this);
    try {
      for (int i = 0; i < 20; i++) {
        assertThatThrownBy(() -> queue.consumer().queue(named).concurrency(8).start(d -> {}))
            .isInstanceOf(DelayQueueException.class)
            .hasMessageContaining(named);
      }
    } finally {
      marker.remove();
    }

    Eventually.holds(
        () -> {
          System.gc();
          assertThat(marks.stream().filter(mark -> mark.get() != null).count()).isZero();
        });
  }

  private DelayQueue open(ConnectionFactory factory) {
    return test.open(DelayQueue.builder().name(test.name).connectionFactory(factory));
  }

  /** Once armed, throws the next time that such a thread writes or reads this method. */
  private ConnectionFactory failingOnce(String thread, String method) {
    ConnectionFactory factory = test.factory();
    factory.setTrafficListener(
        new TrafficListener() {
          @Override
          public void write(Command command) {
            if (Thread.currentThread().getName().contains(thread)
                && command.getMethod().protocolMethodName().equals(method)
                && armed.getAndSet(false)) {
              throw new OutOfMemoryError("thrown by the test");
            }
          }

          @Override
          public void read(Command command) {
            write(command);
          }
        });
    return factory;
  }
}
