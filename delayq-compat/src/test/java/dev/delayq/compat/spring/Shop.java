package dev.delayq.compat.spring;

import dev.delayq.DelayQueue;
import dev.delayq.Delivery;
import dev.delayq.compat.Program;
import dev.delayq.spring.DelayListener;
import dev.delayq.spring.DelayTemplate;
import dev.delayq.spring.Recurring;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.Lifecycle;
import org.springframework.transaction.support.TransactionTemplate;

/** A Spring Boot application, on whichever version of the starter it is loaded with. */
public final class Shop implements Program.SpringApplication {
  public record Line(String article, BigDecimal price) {}

  public record Order(long id, String note, Instant placedAt, List<Line> lines) {
    static Order of(String note) {
      return new Order(
          Long.MAX_VALUE,
          note,
          Instant.parse("2026-01-02T03:04:05.678Z"),
          List.of(new Line("Bücher 书", new BigDecimal("19.90"))));
    }
  }

  @EnableAutoConfiguration
  static class Work {
    final List<String> handled = new CopyOnWriteArrayList<>();
    final List<Instant> runs = new CopyOnWriteArrayList<>();

    @Value("${failing:false}")
    boolean isFailing;

    @DelayListener("${name}-orders")
    void order(Order order, Delivery delivery) {
      note("orders", order, delivery);
    }

    @DelayListener("${name}-mails")
    void mail(Order order, Delivery delivery) {
      note("mails", order, delivery);
    }

    @Recurring(cron = "*/2 * * * * *")
    void sweep(Delivery delivery) {
      runs.add(delivery.dueAt());
    }

    private void note(String queue, Order order, Delivery delivery) {
      if (isFailing) {
        throw new IllegalStateException("out of order");
      }
      String payload = order.equals(Order.of(order.note())) ? order.note() : order.toString();
      handled.add(queue + " " + delivery.key().orElse("-") + " " + payload);
    }
  }

  private final ConfigurableApplicationContext context;
  private final DelayTemplate delays;

  public Shop(List<String> properties) {
    context =
        new SpringApplicationBuilder(Work.class)
            .web(WebApplicationType.NONE)
            .registerShutdownHook(false)
            .properties("spring.main.banner-mode=off")
            .properties(properties.toArray(String[]::new))
            .run();
    delays = context.getBean(DelayTemplate.class);
  }

  @Override
  public List<Class<?>> libraries() {
    return List.of(DelayQueue.class, DelayTemplate.class);
  }

  @Override
  public void schedule(String queue, String key, String note, Duration delay) {
    inTransaction(
        () -> {
          if (key == null) {
            delays.schedule(queue, Order.of(note), delay);
          } else {
            delays.schedule(queue, key, Order.of(note), delay);
          }
        });
  }

  @Override
  public void cancel(String queue, String key) {
    inTransaction(() -> delays.cancel(queue, key));
  }

  @Override
  public void stop(String bean) {
    context.getBean(bean, Lifecycle.class).stop();
  }

  @Override
  public List<String> handled() {
    return context.getBean(Work.class).handled;
  }

  @Override
  public List<Instant> runs() {
    return context.getBean(Work.class).runs;
  }

  @Override
  public List<String> parked(String queue) {
    return delays.queue(queue).admin().parked().peek(9).stream().map(each -> each.error()).toList();
  }

  @Override
  public long replayParked(String queue) {
    return delays.queue(queue).admin().parked().replay(each -> true);
  }

  @Override
  public void close() {
    context.close();
  }

  private void inTransaction(Runnable call) {
    context.getBean(TransactionTemplate.class).executeWithoutResult(status -> call.run());
  }
}
