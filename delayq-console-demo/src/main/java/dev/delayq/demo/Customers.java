package dev.delayq.demo;

import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;

import dev.delayq.DelayQueueException;
import java.util.Random;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/** Made-up traffic: a few orders a second, most of which are paid. */
final class Customers implements AutoCloseable {
  private static final int FIRST_ORDER = 1_000;
  private static final int EARLIER_ORDERS = 60;

  /** How many orders are placed before one is paid, so that some are always open. */
  private static final int ORDERS_UNTIL_PAID = 20;

  private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();
  private final Random random = new Random(1);
  private final Shop shop;
  private int nextOrder = FIRST_ORDER;

  Customers(Shop shop) {
    this.shop = shop;
  }

  /** Returns once there is something to see. */
  void start() {
    for (int i = 0; i < EARLIER_ORDERS; i++) {
      buy();
    }
    var unused = timer.scheduleWithFixedDelay(this::keepBuying, 0, 300, TimeUnit.MILLISECONDS);
  }

  @Override
  public void close() {
    timer.shutdown();
    try {
      timer.awaitTermination(10, TimeUnit.SECONDS);
    } catch (InterruptedException interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  /** An exception would end the timer. */
  private void keepBuying() {
    try {
      buy();
    } catch (DelayQueueException failure) {
      System.err.println("An order failed: " + failure.getMessage());
    }
  }

  private void buy() {
    int order = nextOrder++;
    int customer = 1 + random.nextInt(40);
    shop.place(order, customer, order % 3 == 0 ? ofSeconds(20) : ofMinutes(30));
    shop.remind(order, customer, 24 * random.nextInt(7) + 6 * (1 + random.nextInt(4)));

    int earlier = order - ORDERS_UNTIL_PAID;
    if (earlier >= FIRST_ORDER && earlier % 5 != 0) {
      boolean isTroubled = earlier % 7 == 0;
      int partner = isTroubled ? 1 + earlier / 7 % (Shop.PARTNERS.size() - 1) : 0;
      shop.pay(earlier, Shop.PARTNERS.get(partner));
    }
  }
}
