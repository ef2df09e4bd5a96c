package dev.delayq.spring

import java.time.Duration
import org.assertj.core.api.Assertions.assertThat
import org.assertj.core.api.Assertions.assertThatThrownBy
import org.junit.jupiter.api.Test
import org.junit.jupiter.api.extension.RegisterExtension

/** What only Kotlin's compiler makes. */
internal class KotlinTest {
  @RegisterExtension private val apps = Apps()

  class Suspending : InMemoryApp() {
    @DelayListener("q") suspend fun work(text: String) = check(text.isNotEmpty())
  }

  class Batches : InMemoryApp() {
    @DelayListener("q", batch = true)
    fun work(numbers: List<Number>) {
      seen.addAll(numbers)
    }
  }

  @Test
  fun aSuspendingListenerIsRefused() {
    assertThatThrownBy { apps.start(Suspending::class.java) }
      .hasMessageContaining("Suspending.work: it must not suspend")
  }

  @Test
  fun aBatchListenerTakesKotlinsList() {
    val app = InMemoryApp.of(apps.start(Batches::class.java)).schedule("q", 1, 2)
    app.broker().advance(Duration.ofHours(2))

    assertThat(app.seen).containsExactly(1, 2)
  }
}
