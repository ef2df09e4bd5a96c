package dev.delayq.devbroker.internal.server;

import dev.delayq.devbroker.internal.os.Loopback;
import java.io.IOException;

/** A throwaway database server, with one user who may do everything. */
public abstract class Database extends ServerProcess {
  public static final String USER = "delayq";

  private final String subprotocol;
  private final String database;

  Database(String subprotocol, String database) throws IOException {
    this.subprotocol = subprotocol;
    this.database = database;
  }

  /** For a server that has the same data and login as {@code origin}. */
  Database(Database origin) throws IOException {
    super(origin.password);
    this.subprotocol = origin.subprotocol;
    this.database = origin.database;
  }

  /** Returns the port on 127.0.0.1 that clients connect to. */
  public int port() {
    return port;
  }

  /** Returns a JDBC URL that holds the login, and to which {@code &name=value} can be added. */
  public String url() {
    return urlThrough(port);
  }

  /** Returns {@link #url()} with another port on 127.0.0.1, such as a proxy's. */
  public String urlThrough(int port) {
    return "jdbc:%s://%s/%s?user=%s&password=%s"
        .formatted(subprotocol, Loopback.address(port), database, USER, password);
  }
}
