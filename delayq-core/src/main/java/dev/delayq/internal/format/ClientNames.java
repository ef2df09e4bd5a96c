package dev.delayq.internal.format;

import dev.delayq.internal.support.Checks;
import dev.delayq.internal.support.Text;
import java.util.regex.Pattern;

/**
 * The names of what the queues of one client share. They are part of the stored format. No delay
 * queue has a / in its name, so a client can be called like one of its queues.
 */
public record ClientNames(String client) implements RouteNames {
  public static final String SUFFIX = "/shared";

  /** Short enough for {@link #tombstone} to fit in 255 bytes. */
  private static final Pattern ALLOWED = Pattern.compile("(?!amq(\\.|$))[A-Za-z0-9._:-]{1,100}");

  public ClientNames {
    if (!ALLOWED.matcher(Checks.given("the client's name", client)).matches()) {
      throw new IllegalArgumentException(
          "the client's name "
              + Text.quote(client)
              + " is not allowed; use 1 to 100 ASCII letters, digits or . _ - : and do not start"
              + " with \"amq.\"");
    }
  }

  @Override
  public String name() {
    return client + SUFFIX;
  }

  /** Names the alternate exchange and its queue, for messages whose next queue is missing. */
  public String strays() {
    return name() + ".strays";
  }

  /** Names the exchange that says that a delay queue was deleted on purpose. */
  public String tombstone(ResourceNames deleted) {
    return tombstonePrefix() + deleted.name();
  }

  public String tombstonePrefix() {
    return name() + ".deleted/";
  }

  @Override
  public boolean isInnerQueue(String queue) {
    return isWaitQueue(queue) || queue.equals(strays());
  }
}
