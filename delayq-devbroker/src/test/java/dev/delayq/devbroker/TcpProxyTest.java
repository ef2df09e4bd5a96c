package dev.delayq.devbroker;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.delayq.devbroker.TcpProxy.Point;
import dev.delayq.devbroker.internal.os.Loopback;
import dev.delayq.devbroker.internal.proxy.Frames;
import dev.delayq.devbroker.internal.proxy.ProxiedConnection;
import java.io.IOException;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The test plays both the client and the broker. */
@Timeout(60)
class TcpProxyTest {

  private static final int TIMEOUT_MILLIS = 10_000;

  private record Link(Socket client, Socket broker) {}

  private final List<Socket> sockets = new ArrayList<>();
  private ServerSocket server;
  private TcpProxy proxy;
  private Link link;

  @BeforeEach
  void connect() throws IOException {
    server = new ServerSocket();
    server.bind(Loopback.socketAddress(0));
    server.setSoTimeout(TIMEOUT_MILLIS);
    proxy = TcpProxy.to(server.getLocalPort());
    link = open();
  }

  @AfterEach
  void closeLeavesNoPortAndNoThread() throws IOException {
    proxy.close();
    proxy.close();
    assertThat(Loopback.accepts(proxy.port())).isFalse();
    await()
        .pollDelay(Duration.ZERO)
        .until(
            () ->
                Thread.getAllStackTraces().keySet().stream()
                    .noneMatch(thread -> thread.getName().startsWith("devbroker-proxy")));
    for (Socket socket : sockets) {
      socket.close();
    }
    server.close();
  }

  @Test
  void forwardsAndCountsBothWaysAndPassesOnAClose() throws IOException {
    assertPasses(
        link.client(), link.broker(), Frames.join(Frames.PUBLISH, Frames.PUBLISH, Frames.ACK));
    link.client().shutdownOutput();
    assertThat(link.broker().getInputStream().read()).isEqualTo(-1);
    assertPasses(link.broker(), link.client(), Frames.ACK);

    assertThat(Arrays.stream(Point.values()).map(proxy::seen)).containsExactly(2L, 1L, 1L);
  }

  @Test
  void cutResetsOpenLinksAndEndsTheirFaults() throws IOException {
    proxy.swallowRequests();
    proxy.holdRequests();
    proxy.holdReplies();
    proxy.cut();

    assertReset(link.client());
    assertReset(link.broker());
    Link next = open();
    assertPasses(next.broker(), next.client(), Frames.ACK);
  }

  @Test
  void refusesUntilToldToAccept() throws IOException {
    proxy.refuse();
    assertReset(link.client());
    assertThatThrownBy(() -> dial().getInputStream().read()).isInstanceOf(SocketException.class);

    proxy.accept();
    open();
  }

  @Test
  void resetsALinkThatTheBrokerDoesNotTake() throws IOException {
    server.close();
    assertThatThrownBy(() -> dial().getInputStream().read()).isInstanceOf(SocketException.class);
  }

  @Test
  void swallowsRequestsButNotReplies() throws IOException {
    proxy.swallowRequests();
    link.client().getOutputStream().write(Frames.PUBLISH);
    link.client().shutdownOutput();

    assertThat(link.broker().getInputStream().readAllBytes()).isEmpty();
    assertThat(proxy.seen(Point.PUBLISH)).isEqualTo(1);
    assertPasses(link.broker(), link.client(), Frames.ACK);
  }

  @Test
  void holdsRequestsButNotRepliesOrNewLinks() throws IOException {
    proxy.holdRequests();
    link.client().getOutputStream().write(Frames.PUBLISH);
    await().until(() -> proxy.seen(Point.PUBLISH) == 1);
    assertQuiet(link.broker());
    assertPasses(link.broker(), link.client(), Frames.ACK);
    open();

    proxy.releaseRequests();
    assertReceives(link.broker(), Frames.PUBLISH);
    assertPasses(link.client(), link.broker(), Frames.ACK);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void heldRequestsOutliveTheirClient(boolean reset) throws IOException {
    byte[] requests = Frames.join(Frames.body(new byte[512 * 1024]), Frames.PUBLISH);
    proxy.holdRequests();
    link.client().getOutputStream().write(requests);
    await().until(() -> proxy.seen(Point.PUBLISH) == 1);
    link.client().setSoLinger(reset, 0);
    link.client().close();
    // After a close, it is the second reply that the proxy fails to write.
    for (int reply = 0; reply < 2; reply++) {
      link.broker().getOutputStream().write(Frames.ACK);
      assertQuiet(link.broker());
    }

    proxy.releaseRequests();
    assertThat(link.broker().getInputStream().readAllBytes()).isEqualTo(requests);
  }

  @Test
  void countsHeldRepliesAndPassesThemOnWhenReleased() throws IOException {
    proxy.holdReplies();
    for (long count = 1; count <= 2; count++) {
      link.broker().getOutputStream().write(Frames.ACK);
      await().until(() -> proxy.seen(Point.CONFIRM), Long.valueOf(count)::equals);
    }
    assertQuiet(link.client());

    proxy.releaseReplies();
    assertReceives(link.client(), Frames.join(Frames.ACK, Frames.ACK));
  }

  @Test
  void stopsReadingWhenTooMuchIsHeld() throws Exception {
    byte[] content = new byte[2 * 1024 * 1024];
    new Random(1).nextBytes(content);
    byte[] replies = Frames.join(Frames.body(content), Frames.ACK);
    proxy.holdReplies();
    var sent =
        new FutureTask<>(
            () -> {
              link.broker().getOutputStream().write(replies);
              return true;
            });
    new Thread(sent).start();

    assertQuiet(link.client());
    assertThat(proxy.seen(Point.CONFIRM)).isZero();
    proxy.releaseReplies();
    assertReceives(link.client(), replies);
    assertThat(sent.get(10, SECONDS)).isTrue();
  }

  @Test
  void aSilentLinkPassesNothingNotEvenAReset() throws IOException {
    Link other = open();
    proxy.goSilent();
    link.client().getOutputStream().write(Frames.PUBLISH);
    link.broker().getOutputStream().write(Frames.ACK);
    ProxiedConnection.reset(other.broker());

    assertQuiet(link.broker());
    assertQuiet(link.client());
    assertQuiet(other.client());
    Link next = open();
    assertPasses(next.broker(), next.client(), Frames.ACK);
  }

  @ParameterizedTest
  @EnumSource(Point.class)
  void cutsOneLinkOnceInsteadOfForwardingTheFrame(Point point) throws IOException {
    Link other = open();
    byte[] frame = point == Point.PUBLISH ? Frames.PUBLISH : Frames.ACK;
    proxy.cutAt(point);
    assertPasses(sender(link, point), receiver(link, point), Frames.HEARTBEAT);

    sender(link, point).getOutputStream().write(frame);

    assertReset(link.client());
    assertReset(link.broker());
    assertPasses(sender(other, point), receiver(other, point), frame);
    assertThat(proxy.seen(point)).isEqualTo(2);
  }

  private static Socket sender(Link link, Point point) {
    return point == Point.CONFIRM ? link.broker() : link.client();
  }

  private static Socket receiver(Link link, Point point) {
    return point == Point.CONFIRM ? link.client() : link.broker();
  }

  private Link open() throws IOException {
    Link opened = new Link(dial(), track(server.accept()));
    assertPasses(opened.client(), opened.broker(), Frames.PROTOCOL_HEADER);
    return opened;
  }

  private Socket dial() throws IOException {
    Socket socket = track(new Socket());
    socket.connect(Loopback.socketAddress(proxy.port()), TIMEOUT_MILLIS);
    return socket;
  }

  private Socket track(Socket socket) throws IOException {
    sockets.add(socket);
    socket.setSoTimeout(TIMEOUT_MILLIS);
    return socket;
  }

  private static void assertPasses(Socket from, Socket to, byte[] bytes) throws IOException {
    from.getOutputStream().write(bytes);
    assertReceives(to, bytes);
  }

  private static void assertReceives(Socket socket, byte[] bytes) throws IOException {
    assertThat(socket.getInputStream().readNBytes(bytes.length)).isEqualTo(bytes);
  }

  private static void assertReset(Socket socket) {
    assertThatThrownBy(() -> socket.getInputStream().read()).isInstanceOf(SocketException.class);
  }

  private static void assertQuiet(Socket socket) throws IOException {
    socket.setSoTimeout(150);
    assertThatThrownBy(() -> socket.getInputStream().read())
        .isInstanceOf(SocketTimeoutException.class);
    socket.setSoTimeout(TIMEOUT_MILLIS);
  }
}
