package dev.delayq.internal.format;

import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The options that tell where a delay queue's messages wait and arrive, as a client leaves them on
 * the broker: in the arguments of a binding that no message matches. See docs/stored-format.md.
 *
 * @param client the one whose wait queues it shares
 */
public record LayoutRecord(
    @Nullable String targetQueue,
    @Nullable String targetExchange,
    @Nullable String singleWaitQueue,
    @Nullable String client) {
  private static final String VERSION = "delayq-layout";
  private static final String TARGET_QUEUE = "delayq-target-queue";
  private static final String TARGET_EXCHANGE = "delayq-target-exchange";
  private static final String SINGLE_WAIT_QUEUE = "delayq-single-wait-queue";
  private static final String CLIENT = "delayq-client";

  /** Takes a binding's arguments by name. Empty if the binding is no record. */
  public static Optional<LayoutRecord> parse(Function<String, @Nullable String> argument) {
    return "1".equals(argument.apply(VERSION))
        ? Optional.of(
            new LayoutRecord(
                argument.apply(TARGET_QUEUE),
                argument.apply(TARGET_EXCHANGE),
                argument.apply(SINGLE_WAIT_QUEUE),
                argument.apply(CLIENT)))
        : Optional.empty();
  }

  public Map<String, Object> arguments() {
    Map<String, Object> arguments = new TreeMap<>(Map.of("x-match", "all", VERSION, "1"));
    arguments.computeIfAbsent(TARGET_QUEUE, absent -> targetQueue);
    arguments.computeIfAbsent(TARGET_EXCHANGE, absent -> targetExchange);
    arguments.computeIfAbsent(SINGLE_WAIT_QUEUE, absent -> singleWaitQueue);
    arguments.computeIfAbsent(CLIENT, absent -> client);
    return arguments;
  }
}
