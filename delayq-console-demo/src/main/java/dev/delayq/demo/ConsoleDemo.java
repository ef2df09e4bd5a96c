package dev.delayq.demo;

import com.rabbitmq.client.ConnectionFactory;
import dev.delayq.DelayClient;
import dev.delayq.console.Console;
import dev.delayq.console.ConsoleServer;
import dev.delayq.devbroker.DevBroker;
import dev.delayq.devbroker.LocalNode;
import dev.delayq.inspect.Fleet;
import java.net.URI;
import java.time.Duration;
import java.util.UUID;
import java.util.concurrent.CountDownLatch;

/** Runs the shop and its console until Ctrl-C: {@code mvn -q -Pdemo verify -Dexample=Console}. */
public final class ConsoleDemo implements AutoCloseable {
  private final boolean isShared;
  private final DelayClient client;
  private final Shop shop;
  private final Customers customers;
  private final Fleet fleet;
  private final Console console;
  private final ConsoleServer server;

  /** Queues whose names have a prefix are deleted at the end. The others go with their broker. */
  ConsoleDemo(DevBroker broker, String prefix) {
    isShared = !prefix.isEmpty();
    client = DelayClient.builder().uri(broker.uri()).name(prefix + "shop").build();
    shop = new Shop(client, prefix);
    customers = new Customers(shop);

    // A new factory has the login and the virtual host of a private node.
    fleet =
        broker instanceof LocalNode node
            ? Fleet.ofApplication(client::queues, new ConnectionFactory(), node.managementUri())
            : Fleet.ofApplication(client::queues);
    console = Console.of(fleet).actionLog(System.out::println).build();
    server = ConsoleServer.start(console, 0);
  }

  public static void main(String[] args) throws InterruptedException {
    DevBroker broker = startBroker();
    // Any other broker may be somebody's own.
    String unique = "delayq-example-" + UUID.randomUUID().toString().substring(0, 8) + "-";
    ConsoleDemo demo = new ConsoleDemo(broker, broker instanceof LocalNode ? "" : unique);
    Runtime.getRuntime().addShutdownHook(new Thread(demo::close));
    try {
      System.out.println("The shop is open. Its console is at\n\n  " + demo.start() + "\n");
    } catch (RuntimeException failure) {
      failure.printStackTrace();
      System.exit(1);
    }
    System.out.println("Press Ctrl-C to stop.");
    new CountDownLatch(1).await();
  }

  /** Returns the console's link. */
  URI start() {
    shop.start();
    customers.start();
    return server.link();
  }

  @Override
  public void close() {
    server.close();
    console.close();
    fleet.close();
    customers.close();
    if (isShared) {
      client.queues().values().forEach(queue -> queue.admin().delete());
    }
    client.close(Duration.ZERO);
  }

  /** Only a private node has the management API. Either kind of broker ends with this JVM. */
  private static DevBroker startBroker() {
    boolean isGiven = !System.getenv().getOrDefault("DELAYQ_URI", "").isBlank();
    return !isGiven && LocalNode.isAvailable()
        ? LocalNode.builder().management().start()
        : DevBroker.start();
  }
}
