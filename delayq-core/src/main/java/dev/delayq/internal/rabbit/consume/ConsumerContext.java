package dev.delayq.internal.rabbit.consume;

import dev.delayq.internal.broker.Publishing;
import dev.delayq.internal.broker.Timers;
import dev.delayq.internal.support.Ticker;
import java.time.Duration;
import java.util.concurrent.Executor;

/**
 * What all the consumers of a client share.
 *
 * @param log writes log lines, so that a slow appender holds up no confirm
 */
public record ConsumerContext(
    Publishing publisher,
    Duration publishTimeout,
    Timers timers,
    Ticker ticker,
    ByteBudget budget,
    Executor log) {}
