package dev.delayq.internal;

import static com.tngtech.archunit.base.DescribedPredicate.not;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import dev.delayq.internal.support.Deadline;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The rules that this module's README states. */
class ArchitectureTest {
  private static final String INTERNAL = "dev.delayq.internal.";
  private static final JavaClasses CORE =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages("dev.delayq.internal");

  /** Each package with those directly below it. It may use those, and all that they may use. */
  private static final Map<String, List<String>> BELOW =
      Map.ofEntries(
          Map.entry("support", List.of()),
          Map.entry("format", List.of("support")),
          Map.entry("layout", List.of("format")),
          Map.entry("broker", List.of("layout")),
          Map.entry("schedule", List.of("broker")),
          Map.entry("handle", List.of("schedule")),
          Map.entry("rabbit", List.of("broker")),
          Map.entry("rabbit.declare", List.of("rabbit")),
          Map.entry("rabbit.publish", List.of("rabbit.declare")),
          Map.entry("rabbit.consume", List.of("rabbit.declare")),
          Map.entry("rabbit.admin", List.of("rabbit.declare")),
          Map.entry("rabbit.watch", List.of("rabbit.declare")),
          Map.entry("pausing", List.of("schedule")),
          Map.entry("backlog", List.of("schedule")),
          Map.entry("groups", List.of("handle")),
          Map.entry("strays", List.of("broker")),
          Map.entry("packing", List.of("handle")),
          Map.entry("expiring", List.of("handle")),
          Map.entry("keys", List.of("handle")),
          Map.entry("keys.stream", List.of("keys", "rabbit.publish")),
          Map.entry("prepared", List.of("keys")),
          Map.entry("jobs", List.of("keys")),
          Map.entry("parked", List.of("keys")),
          Map.entry("history", List.of("keys")),
          Map.entry("history.stream", List.of("rabbit.publish")),
          Map.entry(
              "client",
              List.of(
                  "strays",
                  "packing",
                  "expiring",
                  "keys.stream",
                  "prepared",
                  "jobs",
                  "parked",
                  "history",
                  "history.stream",
                  "groups",
                  "pausing",
                  "backlog",
                  "rabbit.watch",
                  "rabbit.consume",
                  "rabbit.admin")));

  /** So a feature goes by deleting its folder, its wiring and the features that stand on it. */
  @Test
  void aFeatureIsUsedOnlyByTheWiringAndByItsNamedNeighbours() {
    for (String name : BELOW.keySet()) {
      String[] allowed = usableFrom(name).map(each -> INTERNAL + each).toArray(String[]::new);
      noClasses()
          .that()
          .resideInAPackage(INTERNAL + name)
          .should()
          .dependOnClassesThat(
              resideInAPackage(INTERNAL + ".")
                  .and(not(JavaClass.Predicates.resideInAnyPackage(allowed))))
          .check(CORE);
    }
  }

  @Test
  void everyPackageHasItsPlaceAndAPackageInfo() {
    Map<String, List<String>> files =
        CORE.stream()
            .filter(JavaClass::isTopLevelClass)
            .collect(
                Collectors.groupingBy(
                    type -> type.getPackageName().replace(INTERNAL, ""),
                    Collectors.mapping(JavaClass::getSimpleName, Collectors.toList())));

    assertThat(files.keySet()).isEqualTo(BELOW.keySet());
    assertThat(files.values()).allSatisfy(names -> assertThat(names).contains("package-info"));
  }

  @Test
  void theWaysOutAndInKnowNoFeaturesFormat() {
    noClasses()
        .that()
        .resideInAnyPackage(INTERNAL + "schedule", INTERNAL + "handle", INTERNAL + "rabbit..")
        .should()
        .dependOnClassesThat()
        .haveNameMatching(".*\\.format\\.(Pack|KeyRecord|JobTimer|StoredCall)\\b.*")
        .check(CORE);
  }

  @Test
  void decisionsUseNoChannelAndReadNoClock() {
    String decisions =
        "DeclaredGroups|TopologyChecker|ConfirmTracker|ChannelPool|ConsumerState|Holdings|Feed|Credit"
            + "|Subscription|Dispatcher|Redeliveries|QueueConsumer|Settler|Group|Gate";
    classes()
        .that()
        .haveNameMatching(
            ".*\\.(format\\..*|layout\\..*|KeyTable|KeyState|ConnectionState|" + decisions + ")")
        .should()
        .onlyDependOnClassesThat()
        .haveNameNotMatching(
            "java\\.lang\\.(System|Thread)|java\\.time\\.Clock|.*\\.(Rpc)?Channel|.*Connection")
        .check(CORE);
    noClasses()
        .that()
        .haveNameMatching(".*\\.(" + decisions + ")")
        .should()
        .callMethod(Deadline.class, "after", Duration.class)
        .check(CORE);
  }

  private static Stream<String> usableFrom(String name) {
    return Stream.concat(
        Stream.of(name), BELOW.get(name).stream().flatMap(ArchitectureTest::usableFrom));
  }
}
