package dev.delayq.internal.keys.stream;

import dev.delayq.DropReason;
import dev.delayq.internal.format.KeyRecord;
import dev.delayq.internal.format.ResourceNames;
import dev.delayq.internal.keys.KeyIndex;
import dev.delayq.internal.support.LogThrottle;
import dev.delayq.internal.support.Text;
import dev.delayq.internal.support.Ticker;
import java.time.Clock;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finds out whether keyed messages were cancelled or replaced. While the stream is out of reach,
 * the deliveries wait.
 */
final class KeyVerifier extends KeyStreamReader<KeyIndex> {
  private static final Logger LOG = LoggerFactory.getLogger(KeyVerifier.class);

  private final ResourceNames names;
  private final LogThrottle missingOpenWarnings = new LogThrottle();

  KeyVerifier(
      KeyStreamRead.Subscriber subscriber,
      KeyWriter writer,
      ResourceNames names,
      Clock clock,
      Ticker ticker) {
    super("keyed messages", KeyIndex::new, subscriber, writer, names, clock, ticker);
    this.names = names;
  }

  CompletableFuture<Optional<DropReason>> verify(KeyRecord.Claim claim) {
    return askAbout(claim, index -> answer(claim, index));
  }

  Optional<DropReason> dropReason(KeyRecord.Claim claim) {
    return index().flatMap(index -> index.dropReason(claim));
  }

  private Optional<DropReason> answer(KeyRecord.Claim claim, KeyIndex index) {
    if (!index.knows(claim) && missingOpenWarnings.allows()) {
      LOG.warn(
          "No open record is known in {} for a message with key {}, so it runs even if it was"
              + " cancelled or replaced. The stream was deleted or lost records, or the message has"
              + " outlived the keyHorizon, or it is a late duplicate.",
          names.keys(),
          Text.quote(claim.key()));
    }
    return index.dropReason(claim);
  }
}
