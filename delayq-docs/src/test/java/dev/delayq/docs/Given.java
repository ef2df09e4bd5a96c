package dev.delayq.docs;

import com.rabbitmq.client.Channel;
import dev.delayq.DelayQueue;
import dev.delayq.Delivery;
import dev.delayq.jdbc.Outbox;
import dev.delayq.spring.DelayTemplate;
import jakarta.servlet.http.HttpServletRequest;
import java.sql.Connection;
import java.util.List;
import java.util.Optional;
import javax.sql.DataSource;
import org.springframework.jdbc.core.JdbcTemplate;

/**
 * What the snippets use without declaring it: the reader's own variables and methods. It is public
 * for the snippets that run, which have a class loader of their own.
 */
public class Given {
  record OrderTimeout(long orderId) {}

  record User(String name, boolean isSupport, boolean isAdmin) {}

  String uri;
  String id;
  String json;
  String name;
  String queue;
  String exchange;
  byte[] body;
  List<String> addresses;
  DelayQueue orders;
  DelayQueue mails;
  DelayQueue webhooks;
  Outbox outbox;
  Channel channel;
  DataSource dataSource;
  JdbcTemplate jdbc;
  DelayTemplate delays;

  void send(String text) {
    throw new UnsupportedOperationException();
  }

  List<Delivery> sendAll(List<Delivery> batch) {
    throw new UnsupportedOperationException();
  }

  void show(String text) {
    throw new UnsupportedOperationException();
  }

  void closeTheBooks() {
    throw new UnsupportedOperationException();
  }

  void insertOrder(Connection connection, String id) {
    throw new UnsupportedOperationException();
  }

  Optional<User> userOf(HttpServletRequest request) {
    throw new UnsupportedOperationException();
  }

  String currentTrace() {
    throw new UnsupportedOperationException();
  }

  AutoCloseable startSpanLinkedTo(Object traceparent) {
    throw new UnsupportedOperationException();
  }
}
