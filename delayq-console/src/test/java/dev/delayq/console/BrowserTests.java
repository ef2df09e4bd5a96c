package dev.delayq.console;

import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.ExtendWith;

/** Gives each test a console of its own for the stage's virtual host. */
@Tag("slow")
@ExtendWith(Stage.Shared.class)
abstract class BrowserTests {
  Stage stage;
  Browser browser;
  App shop;
  App mail;
  Stage.Site site;

  @BeforeEach
  void serve(Stage shared) {
    shared.start();
    stage = shared;
    browser = shared.browser;
    shop = shared.shop;
    mail = shared.mail;
    site = shared.serve();
  }

  @AfterEach
  void stop() {
    if (site != null) {
      site.close();
      browser.forgetCookies();
    }
  }
}
