package dev.delayq.spring

import com.fasterxml.jackson.annotation.JsonTypeInfo
import dev.delayq.Message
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

  @JsonTypeInfo(use = JsonTypeInfo.Id.SIMPLE_NAME) sealed interface Step

  data class Charge(val cents: Long, val isFinal: Boolean = false, val tries: Int = 3) : Step

  object Close : Step

  @JvmInline value class OrderId(val text: String)

  class Plan<out T>(val id: OrderId, val steps: List<T>) {
    val size by lazy { steps.size }
  }

  class Payloads : InMemoryApp() {
    @DelayListener("steps")
    fun steps(steps: List<Step>) {
      seen.addAll(steps)
    }

    @DelayListener("plan")
    fun plan(plan: Plan<Step>) {
      seen.add(plan.id to plan.steps)
    }

    @DelayListener("pair")
    fun pair(pair: Pair<Long, Step>) {
      seen.add(pair)
    }

    @DelayListener("id")
    fun id(id: OrderId) {
      seen.add(id)
    }
  }

  @Test
  fun kotlinsValuesArriveAsTheyWereSent() {
    val app = InMemoryApp.of(apps.start(Payloads::class.java))
    val charge = Charge(5, isFinal = true)
    val id = OrderId("a")

    assertThat(app.schedule("steps", emptyList<Step>(), listOf(charge, Close)).seenWhenDue())
      .satisfiesExactly({ assertThat(it).isEqualTo(charge) }, { assertThat(it is Close).isTrue() })
    assertThat(app.schedule("plan", Plan(id, listOf(charge))).seenWhenDue())
      .containsExactly(id to listOf(charge))
    assertThat(app.schedule("pair", 1L to charge).seenWhenDue()).containsExactly(1L to charge)
    assertThat(app.schedule("id", id).seenWhenDue()).containsExactly(id)
  }

  @Test
  fun aMissingFieldGetsItsDefaultOrIsParked() {
    val app = InMemoryApp.of(apps.start(Payloads::class.java))
    for (fields in listOf(""""cents":5""", """"tries":1""", """"cents":5,"attempts":1""")) {
      app.schedule("steps", Message.of("""[{"@type":"Charge",$fields}]"""))
    }

    assertThat(app.seenWhenDue()).containsExactly(Charge(5))
    assertThat(app.reasonsForParking())
      .satisfiesExactly(
        { assertThat(it).contains("cents") },
        { assertThat(it).contains("attempts") },
      )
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
