package dev.delayq.inspect.doctor;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.StringJoiner;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The remedy for a quorum queue that has no leader: one of its replicas calls an election. */
final class Election {
  /**
   * Looks the Raft name up, because that of a queue with a long name is random. On RabbitMQ 3 a
   * queue that never had a leader lacks its TTL and dead-letter settings, so they are queued as the
   * new leader's first command: a message that came before them would never expire.
   */
  private static final String COMMAND =
      "rabbitmqctl eval '{ok, Q} = rabbit_amqqueue:lookup(rabbit_misc:r(%s, queue, %s)),"
          + " R = {element(1, amqqueue:get_pid(Q)), node()},"
          + " spawn(rabbit_quorum_queue, policy_changed, [amqqueue:set_pid(Q, R)]),"
          + " timer:sleep(500), ra:trigger_election(R).'";

  private static final Pattern RUN = Pattern.compile("(?s)([A-Za-z0-9._:/-]+)|.");

  private Election() {}

  static String advice(String node) {
    return "Call an election by running this on node " + node + "; it deletes nothing.";
  }

  static String command(String virtualHost, String queue) {
    return COMMAND.formatted(binary(virtualHost), binary(queue));
  }

  /**
   * Writes an Erlang binary in which every byte but the plainest is a number. No name can then end
   * the shell's quotes or Erlang's, or depend on the locale.
   */
  private static String binary(String name) {
    StringJoiner segments = new StringJoiner(",", "<<", ">>");
    Matcher run = RUN.matcher(new String(name.getBytes(UTF_8), ISO_8859_1));
    while (run.find()) {
      segments.add(
          run.group(1) != null ? '"' + run.group() + '"' : Integer.toString(run.group().charAt(0)));
    }
    return segments.toString();
  }
}
