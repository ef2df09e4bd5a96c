package dev.delayq.console;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.NullMarked;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
  private static final JavaClasses CLASSES = new ClassFileImporter().importPath("target/classes");
  private static final String INTERNAL = "dev.delayq.console.internal.";

  @Test
  void eachPackageUsesOnlyThoseToItsLeft() {
    List<String> order = List.of("text", "work", "parked", "view", "jte", "page", "action");
    for (int i = 0; i < order.size(); i++) {
      Stream<String> later = order.stream().skip(i + 1).map(name -> INTERNAL + name + "..");
      noClasses()
          .that()
          .resideInAPackage(INTERNAL + order.get(i) + "..")
          .should()
          .dependOnClassesThat()
          .resideInAnyPackage(
              Stream.concat(later, Stream.of("dev.delayq.console")).toArray(String[]::new))
          .check(CLASSES);
    }
  }

  @Test
  void usesOnlyCoresPublicApi() {
    noClasses()
        .should()
        .dependOnClassesThat()
        .resideInAPackage("dev.delayq.internal..")
        .check(CLASSES);
  }

  @Test
  void noTemplateTurnsEscapingOff() throws IOException {
    try (Stream<Path> files = Files.walk(Path.of("src/main/jte"))) {
      assertThat(files.filter(Files::isRegularFile))
          .isNotEmpty()
          .allSatisfy(file -> assertThat(file).content().doesNotContain("$unsafe", "@raw"));
    }
  }

  @Test
  void everyPackageThatIsNotGeneratedIsNullMarked() {
    assertThat(CLASSES.stream().map(JavaClass::getPackage).distinct())
        .filteredOn(each -> !each.getName().startsWith(INTERNAL + "jte"))
        .allMatch(each -> each.isAnnotatedWith(NullMarked.class));
  }
}
