package dev.delayq.internal.rabbit.consume;

import dev.delayq.internal.broker.Settlement;
import dev.delayq.internal.rabbit.Pool;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Calls one consumer's handler on threads of its own. */
final class HandlerThreads implements Handlers {
  private final Pool pool;
  private final Supplier<QueueConsumer> consumer;
  private final Map<Thread, Call> calls = new ConcurrentHashMap<>();

  /** What one thread is doing. Its lock keeps an interrupt from reaching the next run. */
  private static final class Call {
    @Nullable Run current;

    /** A thread that has just ended a run takes the next itself, which spares waking another. */
    @Nullable Run next;
  }

  HandlerThreads(Pool pool, Supplier<QueueConsumer> consumer) {
    this.pool = pool;
    this.consumer = consumer;
  }

  @Override
  public void start(Run run) {
    Call own = calls.get(Thread.currentThread());
    if (own != null && own.current == null && own.next == null) {
      own.next = run;
    } else {
      pool.execute(() -> work(run));
    }
  }

  @Override
  public StackTraceElement[] interrupt(Run run) {
    for (Map.Entry<Thread, Call> each : calls.entrySet()) {
      synchronized (each.getValue()) {
        if (run.equals(each.getValue().current)) {
          StackTraceElement[] where = each.getKey().getStackTrace();
          each.getKey().interrupt();
          return where;
        }
      }
    }
    return new StackTraceElement[0];
  }

  /** Returns the run whose handler is calling, if this is one of these threads. */
  @Nullable Run current() {
    Call own = calls.get(Thread.currentThread());
    return own == null ? null : own.current;
  }

  void shutdown() {
    pool.shutdown();
  }

  private void work(Run first) {
    Call call = new Call();
    calls.put(Thread.currentThread(), call);
    try {
      for (Run run = first; run != null; run = call.next) {
        call.next = null;
        consumer.get().finish(run, handle(call, run));
      }
    } finally {
      calls.remove(Thread.currentThread());
    }
  }

  private List<Settlement> handle(Call call, Run run) {
    synchronized (call) {
      call.current = run;
    }
    try {
      // Its messages have another outcome by now, if the interrupt came before the thread did.
      return run.isInterrupted ? List.of() : consumer.get().handle(run);
    } finally {
      synchronized (call) {
        call.current = null;
        Thread.interrupted();
      }
    }
  }
}
