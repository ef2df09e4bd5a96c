package dev.delayq.internal.rabbit.declare;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.delayq.DelayQueueException;
import dev.delayq.DelayQueueException.Reason;
import dev.delayq.internal.rabbit.RecoveringConnection;
import dev.delayq.internal.rabbit.RpcChannel;
import dev.delayq.internal.support.Failures;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.Function;

/** Lends each declaring thread a channel of its own. */
final class DeclaringChannels {
  private final RecoveringConnection connection;
  private final ReadWriteLock inUse = new ReentrantReadWriteLock();

  DeclaringChannels(RecoveringConnection connection) {
    this.connection = connection;
  }

  <T> T use(Function<RpcChannel, T> calls) {
    RpcChannel rpc = new RpcChannel(connection);
    inUse.readLock().lock();
    try {
      return calls.apply(rpc);
    } finally {
      inUse.readLock().unlock();
      rpc.giveBack();
    }
  }

  /** Runs an action while nothing is being declared. */
  void exclusively(String action, Runnable work) {
    try {
      if (!inUse.writeLock().tryLock(connection.timeouts().request().toMillis(), MILLISECONDS)) {
        throw new DelayQueueException(
            Reason.UNREACHABLE,
            "Could not " + action + ": the broker has not answered an earlier request",
            null);
      }
    } catch (InterruptedException interrupted) {
      throw Failures.interrupted(action, interrupted);
    }
    try {
      work.run();
    } finally {
      inUse.writeLock().unlock();
    }
  }
}
