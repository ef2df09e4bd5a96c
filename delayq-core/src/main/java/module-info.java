/** Delayed messages on stock RabbitMQ. Start at {@link dev.delayq.DelayQueue}. */
// amqp-client is an automatic module, and the test kit is compiled after this one.
@SuppressWarnings({"requires-automatic", "requires-transitive-automatic", "module"})
module dev.delayq {
  requires transitive com.rabbitmq.client;
  requires org.slf4j;
  requires static org.jspecify;

  exports dev.delayq;
  exports dev.delayq.internal.broker to
      dev.delayq.testkit;
  exports dev.delayq.internal.client to
      dev.delayq.testkit;
  exports dev.delayq.internal.format to
      dev.delayq.testkit;
  exports dev.delayq.internal.handle to
      dev.delayq.testkit;
  exports dev.delayq.internal.keys to
      dev.delayq.testkit;
  exports dev.delayq.internal.layout to
      dev.delayq.testkit;
  exports dev.delayq.internal.support to
      dev.delayq.testkit;
}
