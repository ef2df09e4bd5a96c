package dev.delayq.devbroker;

import dev.delayq.devbroker.internal.os.Loopback;
import dev.delayq.devbroker.internal.os.Poll;
import dev.delayq.devbroker.internal.os.Stderr;
import dev.delayq.devbroker.internal.proxy.FrameKind;
import dev.delayq.devbroker.internal.proxy.ProxiedConnection;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * A loopback proxy that breaks connections on request. It forwards any protocol, but recognises
 * {@linkplain Point frames} only in AMQP 0-9-1 without TLS. Thread-safe; its threads are daemons.
 */
public final class TcpProxy implements AutoCloseable {

  /** A kind of AMQP frame that can be counted, or cut at. */
  public enum Point {
    /** The client's {@code basic.publish}. */
    PUBLISH,
    /** The broker's {@code basic.ack}. One frame may confirm several messages. */
    CONFIRM,
    /** The client's {@code basic.ack}. */
    ACK
  }

  private final InetSocketAddress target;
  private final ServerSocket listener;
  private final Thread acceptor;
  private final List<ProxiedConnection> connections = new ArrayList<>();
  private final Set<Point> cutPoints = EnumSet.noneOf(Point.class);
  private final Map<Point, Long> seen = new EnumMap<>(Point.class);
  private boolean refusing;

  private TcpProxy(InetSocketAddress target, ServerSocket listener) {
    this.target = target;
    this.listener = listener;
    this.acceptor =
        new Thread(this::acceptConnections, "devbroker-proxy-" + listener.getLocalPort());
  }

  /**
   * Starts a proxy to a port on 127.0.0.1.
   *
   * @throws IllegalArgumentException if the port is not from 1 to 65535
   */
  public static TcpProxy to(int port) {
    return to(Loopback.HOST, port);
  }

  /**
   * Starts a proxy to a host and port. While nothing listens there, new connections are reset.
   *
   * @throws IllegalArgumentException if the host is unknown, or the port is not from 1 to 65535
   */
  public static TcpProxy to(String host, int port) {
    if (port < 1 || port > 65_535) {
      throw new IllegalArgumentException("port is " + port + "; give one from 1 to 65535");
    }
    InetSocketAddress target = new InetSocketAddress(host, port);
    if (target.isUnresolved()) {
      throw new IllegalArgumentException("host is \"" + host + "\"; give one that resolves");
    }
    try {
      TcpProxy proxy =
          new TcpProxy(target, new ServerSocket(0, 128, Loopback.socketAddress(0).getAddress()));
      proxy.acceptor.setDaemon(true);
      proxy.acceptor.start();
      return proxy;
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot listen on " + Loopback.HOST, e);
    }
  }

  /** Returns the port on 127.0.0.1 that clients connect to. */
  public int port() {
    return listener.getLocalPort();
  }

  /** Resets every open connection, which also ends its swallowing, holding or silence. */
  public synchronized void cut() {
    connections.forEach(ProxiedConnection::cut);
    connections.clear();
  }

  /** Resets every open connection, and each new one at once, until {@link #accept()}. */
  public synchronized void refuse() {
    refuseNew();
    cut();
  }

  /** Resets each new connection at once, until {@link #accept()}, and leaves the open ones. */
  public synchronized void refuseNew() {
    refusing = true;
  }

  /** Takes new connections again after {@link #refuse()} or {@link #refuseNew()}. */
  public synchronized void accept() {
    refusing = false;
  }

  /** Reads and discards what the clients of the open connections send from now on. */
  public synchronized void swallowRequests() {
    connections.forEach(ProxiedConnection::swallowRequests);
  }

  /**
   * Holds back what the clients of the open connections send, and stops reading one at 1 MiB. If
   * such a client closes or resets its side, the broker sees an orderly close after the held bytes.
   */
  public synchronized void holdRequests() {
    connections.forEach(connection -> connection.holdRequests(true));
  }

  /** Passes on what {@link #holdRequests()} held back, and all that follows. */
  public synchronized void releaseRequests() {
    connections.forEach(connection -> connection.holdRequests(false));
  }

  /** Holds back what the broker sends on the open connections, and stops reading one at 1 MiB. */
  public synchronized void holdReplies() {
    connections.forEach(connection -> connection.holdReplies(true));
  }

  /** Passes on what {@link #holdReplies()} held back, and all that follows. */
  public synchronized void releaseReplies() {
    connections.forEach(connection -> connection.holdReplies(false));
  }

  /** Makes the open connections pass nothing either way, not even a close. New connections work. */
  public synchronized void goSilent() {
    connections.forEach(ProxiedConnection::goSilent);
  }

  /** Once, resets the connection that carries the next such frame instead of forwarding it. */
  public synchronized void cutAt(Point point) {
    cutPoints.add(point);
  }

  /** Returns how many such frames have reached the proxy: forwarded, swallowed, held or cut at. */
  public synchronized long seen(Point point) {
    return seen.getOrDefault(point, 0L);
  }

  /** Resets every connection and stops listening. Safe to repeat; throws nothing. */
  @Override
  public void close() {
    refuse();
    try {
      listener.close();
    } catch (IOException e) {
      Stderr.print("could not close the proxy on port " + port() + ": " + e);
    }
    // The port stays open until the thread that is blocked on it has woken.
    Poll.uninterruptibly(Duration.ofSeconds(10), () -> !acceptor.isAlive());
  }

  private void acceptConnections() {
    try {
      while (true) {
        forward(listener.accept());
      }
    } catch (IOException e) {
      if (!listener.isClosed()) {
        Stderr.print("the proxy on port " + port() + " stopped accepting: " + e);
      }
    }
  }

  private synchronized void forward(Socket client) {
    if (refusing || listener.isClosed()) {
      ProxiedConnection.reset(client);
      return;
    }
    connections.removeIf(ProxiedConnection::isClosed);
    ProxiedConnection connection = new ProxiedConnection(client, this::countAndCheckCut);
    connections.add(connection);
    connection.start(target);
  }

  private synchronized boolean countAndCheckCut(FrameKind kind) {
    Point point = Point.valueOf(kind.name());
    seen.merge(point, 1L, Long::sum);
    return cutPoints.remove(point);
  }
}
