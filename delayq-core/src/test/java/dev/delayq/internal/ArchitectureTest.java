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

/** The rules that docs/architecture.md states. */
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
          Map.entry("spi", List.of("layout")),
          Map.entry("amqp.connection", List.of("spi")),
          Map.entry("amqp.topology", List.of("amqp.connection")),
          Map.entry("amqp.publish", List.of("amqp.topology")),
          Map.entry("amqp.keys", List.of("amqp.publish")),
          Map.entry("amqp.consume", List.of("amqp.topology")),
          Map.entry("amqp", List.of("amqp.keys", "amqp.consume")),
          Map.entry("client", List.of("amqp")));

  @Test
  void dependenciesRunOneWay() {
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
  void inTheClientOnlyTheBuildersKnowOfRabbitMq() {
    noClasses()
        .that()
        .resideInAPackage(INTERNAL + "client")
        .and()
        .haveNameNotMatching(".*(Queue|Client)Builder")
        .should()
        .dependOnClassesThat()
        .resideInAPackage(INTERNAL + "amqp..")
        .check(CORE);
  }

  @Test
  void decisionsUseNoChannelAndReadNoClock() {
    classes()
        .that()
        .haveNameMatching(
            ".*\\.(format\\..*|layout\\..*|KeyIndex|ConnectionState|DeclaredGroups|TopologyChecker"
                + "|ConfirmTracker|ChannelPool|ConsumerState|UnackedDeliveries|WaitingDeliveries|RunningHandlers|ByteLimit|ConsumerTimeouts)")
        .should()
        .onlyDependOnClassesThat()
        .haveNameNotMatching(
            "java\\.lang\\.(System|Thread)|java\\.time\\.Clock|.*\\.(Rpc|Consumer)?Channel|.*Connection")
        .check(CORE);
    noClasses()
        .that()
        .haveNameMatching(".*\\.(DeclaredGroups|ConfirmTracker|ConsumerState|ConsumerTimeouts)")
        .should()
        .callMethod(Deadline.class, "after", Duration.class)
        .check(CORE);
  }

  private static Stream<String> usableFrom(String name) {
    return Stream.concat(
        Stream.of(name), BELOW.get(name).stream().flatMap(ArchitectureTest::usableFrom));
  }
}
