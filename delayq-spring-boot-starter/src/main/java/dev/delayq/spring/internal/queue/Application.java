package dev.delayq.spring.internal.queue;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.delayq.DelayClient;
import dev.delayq.DelayQueue;
import java.util.function.Consumer;
import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;
import org.springframework.core.env.Environment;
import org.springframework.core.task.VirtualThreadTaskExecutor;

/** What follows from Spring's own properties. The names are on brokers, so they must not change. */
public final class Application {
  private static final String UNNAMED = "application";
  private static final String JOBS = ".jobs";
  private static final int READABLE_CHARACTERS = 40;

  private final String name;
  private final String clientName;
  private final boolean hasVirtualThreads;

  public Application(Environment environment, @Nullable String givenClientName) {
    this.name = environment.getProperty("spring.application.name", UNNAMED);
    this.clientName = givenClientName == null ? defaultClientName() : checked(givenClientName);
    // As Boot's Threading decides, which has another package in each version.
    this.hasVirtualThreads =
        Runtime.version().feature() >= 21
            && environment.getProperty("spring.threads.virtual.enabled", boolean.class, false);
  }

  String clientName() {
    return clientName;
  }

  DelayClient.Builder newClient() {
    DelayClient.Builder client = DelayClient.builder().name(clientName);
    return hasVirtualThreads
        ? client.handlerThreads(
            new VirtualThreadTaskExecutor("delayq-" + clientName + "-handler-")
                .getVirtualThreadFactory())
        : client;
  }

  /** Does not follow {@code client-name}, since a job that moved would run in both places. */
  String jobQueue() {
    String plain = dashed() + JOBS;
    return accepts(DelayQueue.builder()::name, plain) ? plain : defaultClientName() + JOBS;
  }

  /** Where dashes would lose too much of the name, a checksum keeps applications apart. */
  private String defaultClientName() {
    if (name.isBlank()) {
      return UNNAMED;
    } else if (US_ASCII.newEncoder().canEncode(name)
        && accepts(DelayClient.builder()::name, dashed())) {
      return dashed();
    }
    String words = name.replaceAll("[^A-Za-z0-9]+", " ").strip();
    String start = words.substring(0, Math.min(words.length(), READABLE_CHARACTERS)).strip();
    CRC32 checksum = new CRC32();
    checksum.update(name.getBytes(UTF_8));
    return "%s-%08x"
        .formatted(start.isEmpty() ? UNNAMED : start.replace(' ', '-'), checksum.getValue());
  }

  private String dashed() {
    return name.replaceAll("[^A-Za-z0-9._-]", "-");
  }

  private static String checked(String clientName) {
    try {
      DelayClient.builder().name(clientName);
      return clientName;
    } catch (IllegalArgumentException bad) {
      throw new IllegalStateException("delayq.client-name: " + bad.getMessage(), bad);
    }
  }

  private static boolean accepts(Consumer<String> builder, String name) {
    try {
      builder.accept(name);
      return true;
    } catch (IllegalArgumentException refused) {
      return false;
    }
  }
}
