package dev.delayq.devbroker.internal.proxy;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;

/** One client's connection through the proxy, with a forwarding thread for each direction. */
public final class ProxiedConnection {

  private static final int CONNECT_TIMEOUT_MILLIS = 10_000;
  private static final int CHUNK = 64 * 1024;
  private static final int HOLD_LIMIT = 1024 * 1024;
  private static final int RECHECK_MILLIS = 10;

  private final Socket client;
  private final Socket broker = new Socket();
  private final Predicate<FrameKind> shouldCut;
  private volatile boolean swallowing;
  private volatile boolean holdingRequests;
  private volatile boolean holdingReplies;
  private volatile boolean outlivesClient;
  private volatile boolean silent;
  private volatile boolean closed;
  private int openDirections = 2;

  /** {@code shouldCut} is called for each recognised frame; true resets the connection there. */
  public ProxiedConnection(Socket client, Predicate<FrameKind> shouldCut) {
    this.client = client;
    this.shouldCut = shouldCut;
  }

  public void start(InetSocketAddress target) {
    startThread(
        "requests",
        () -> {
          client.setTcpNoDelay(true);
          broker.setTcpNoDelay(true);
          broker.connect(target, CONNECT_TIMEOUT_MILLIS);
          startThread("replies", () -> forward(broker, client, () -> holdingReplies));
          forward(client, broker, () -> holdingRequests);
        });
  }

  public void swallowRequests() {
    swallowing = true;
  }

  public synchronized void holdRequests(boolean hold) {
    outlivesClient |= hold;
    holdingRequests = hold;
    notifyAll();
  }

  public synchronized void holdReplies(boolean hold) {
    holdingReplies = hold;
    notifyAll();
  }

  public void goSilent() {
    silent = true;
  }

  public boolean isClosed() {
    return closed;
  }

  public synchronized void cut() {
    closed = true;
    reset(client);
    reset(broker);
    notifyAll();
  }

  /** Closes with a TCP reset, as a failed network or a crashed peer does. */
  public static void reset(Socket socket) {
    try (socket) {
      socket.setSoLinger(true, 0);
    } catch (IOException alreadyClosed) {
      // That is what was wanted.
    }
  }

  /** Reads on while bytes are held, up to a limit, so that held frames count as seen. */
  private void forward(Socket sender, Socket receiver, BooleanSupplier holding) throws IOException {
    boolean requests = sender.equals(client);
    FrameScanner scanner = new FrameScanner(requests);
    ByteArrayOutputStream pending = new ByteArrayOutputStream();
    byte[] chunk = new byte[CHUNK];
    int length;
    while ((length = read(sender, chunk, pending.size() > 0)) >= 0) {
      waitWhile(() -> silent);
      // Decided before the frames are counted, so that a test acting on a count cannot affect them.
      boolean swallow = requests && swallowing;
      boolean hold = holding.getAsBoolean();
      int passed = scanner.scan(chunk, length, shouldCut);
      if (!swallow) {
        pending.write(chunk, 0, passed);
      }
      if (!hold) {
        flush(pending, receiver);
      }
      if (passed < length) {
        cut();
      }
      waitWhile(() -> holding.getAsBoolean() && pending.size() >= HOLD_LIMIT);
    }
    waitWhile(() -> silent || holding.getAsBoolean());
    flush(pending, receiver);
    endDirection(receiver);
  }

  /** With bytes held back, returns 0 now and then, so that their release is noticed. */
  private int read(Socket sender, byte[] chunk, boolean anyHeld) throws IOException {
    try {
      sender.setSoTimeout(anyHeld ? RECHECK_MILLIS : 0);
      return sender.getInputStream().read(chunk);
    } catch (SocketTimeoutException e) {
      return 0;
    } catch (IOException e) {
      rethrowUnlessOutlived(sender, e);
      return -1;
    }
  }

  private void flush(ByteArrayOutputStream pending, Socket receiver) throws IOException {
    try {
      pending.writeTo(receiver.getOutputStream());
    } catch (IOException e) {
      rethrowUnlessOutlived(receiver, e);
    }
    pending.reset();
  }

  /** Passing on the client's failure as a reset could discard held requests, even once released. */
  private void rethrowUnlessOutlived(Socket failed, IOException failure) throws IOException {
    if (!outlivesClient || !failed.equals(client)) {
      throw failure;
    }
  }

  private synchronized void endDirection(Socket receiver) throws IOException {
    waitWhile(() -> silent);
    receiver.shutdownOutput();
    if (--openDirections == 0) {
      closed = true;
      client.close();
      broker.close();
    }
  }

  /** Has no timeout, because the fault lasts until the test ends it or closes the proxy. */
  private synchronized void waitWhile(BooleanSupplier stalled) {
    while (!closed && stalled.getAsBoolean()) {
      try {
        wait();
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        cut();
      }
    }
  }

  private void startThread(String direction, IoTask task) {
    Runnable body =
        () -> {
          try {
            task.run();
          } catch (IOException oneSideFailed) {
            // A silent connection does not pass on even the failure.
            waitWhile(() -> silent);
            cut();
          }
        };
    Thread thread = new Thread(body, "devbroker-proxy-" + client.getPort() + "-" + direction);
    thread.setDaemon(true);
    thread.start();
  }

  private interface IoTask {
    void run() throws IOException;
  }
}
