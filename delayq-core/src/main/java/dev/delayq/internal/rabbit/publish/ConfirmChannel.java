package dev.delayq.internal.rabbit.publish;

import dev.delayq.internal.format.UserMessage;
import dev.delayq.internal.support.Deadline;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What one channel in confirm mode has written and the broker has not answered. No I/O. */
final class ConfirmChannel {
  /** By sequence number. A publish that has ended, or gone elsewhere, leaves null in its place. */
  private final NavigableMap<Long, @Nullable PendingPublish> unanswered = new TreeMap<>();

  private long nextSequence = 1;

  /** The queue that it writes to, or last wrote to. */
  QueueBacklog backlog;

  /** How many publishes it has written since it was given to that queue. */
  int written;

  boolean lastWasSentAlone;

  /** From when the silence is counted, by the ticker. Null while there is none to count. */
  @Nullable Long silentSince;

  boolean stalled;

  /** Set by its first nack: a nack after this time retires it. */
  @Nullable Deadline retiresOnNackAfter;

  /** Whether it is to be closed once all that it has written is answered. */
  boolean retired;

  ConfirmChannel(QueueBacklog backlog) {
    this.backlog = backlog;
  }

  int unansweredCount() {
    return unanswered.size();
  }

  long write(PendingPublish publish) {
    written++;
    lastWasSentAlone = publish.sendAlone;
    unanswered.put(nextSequence, publish);
    return nextSequence++;
  }

  Stream<PendingPublish> publishes() {
    return unanswered.values().stream().flatMap(Stream::ofNullable);
  }

  /** A return has no sequence number and comes before its confirm, so it is matched by content. */
  void returned(@Nullable String messageId, byte[] body) {
    List<PendingPublish> alike = publishes().filter(each -> isOf(each, messageId, body)).toList();
    // The return may be of another write of the same content, also one whose call has ended.
    boolean isUnsure = alike.size() > 1 || unanswered.containsValue(null);
    for (PendingPublish publish : alike) {
      publish.returned = true;
      publish.mayBeStored |= isUnsure;
    }
  }

  List<PendingPublish> answer(long sequence, boolean multiple) {
    Map<Long, @Nullable PendingPublish> covered =
        unanswered.subMap(multiple ? 0 : sequence, true, sequence, true);
    List<PendingPublish> answered = new ArrayList<>();
    for (PendingPublish publish : covered.values()) {
      if (publish != null) {
        answered.add(publish);
      }
    }
    covered.clear();
    silentSince = null;
    stalled = false;
    return answered;
  }

  /**
   * Takes publishes out. The broker still has them, so they may be stored, and hold their place.
   */
  List<PendingPublish> withdraw(Predicate<PendingPublish> condition) {
    List<PendingPublish> withdrawn = publishes().filter(condition).toList();
    withdrawn.forEach(publish -> publish.mayBeStored = true);
    unanswered.replaceAll(
        (sequence, publish) -> publish == null || withdrawn.contains(publish) ? null : publish);
    return withdrawn;
  }

  private static boolean isOf(PendingPublish publish, @Nullable String messageId, byte[] body) {
    UserMessage sent = publish.message.content();
    return Objects.equals(sent.id(), messageId) && Arrays.equals(sent.body(), body);
  }
}
