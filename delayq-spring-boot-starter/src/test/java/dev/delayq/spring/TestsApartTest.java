package dev.delayq.spring;

import static org.assertj.core.api.Assertions.assertThat;

import dev.delayq.DelayQueueException;
import dev.delayq.spring.test.AutoConfigureInMemoryBroker;
import org.junit.jupiter.api.RepeatedTest;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;

/** Tests that share a context, each of which leaves a row in the outbox. */
@SpringBootTest(
    classes = {Shop.Listening.class, Apps.Auto.class},
    properties = {Apps.NO_FILES, Apps.NO_JPA, "delayq.outbox.enabled=true"})
@AutoConfigureInMemoryBroker
class TestsApartTest {
  private static final String ROWS = "SELECT id FROM delayq_outbox_calls";

  @RepeatedTest(2)
  void aTestSeesNoRowOfAnother(
      @Autowired ConfigurableApplicationContext app, @Autowired JdbcTemplate jdbc) {
    Shop shop = new Shop(app);
    assertThat(jdbc.queryForList(ROWS)).isEmpty();
    shop.schedule("sent");
    assertThat(shop.runs()).containsExactly("sent");

    shop.broker().failNextSchedule(DelayQueueException.Reason.REFUSED);
    shop.schedule("left");
    assertThat(jdbc.queryForList(ROWS)).hasSize(1);
  }
}
