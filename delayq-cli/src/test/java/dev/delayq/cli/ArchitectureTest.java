package dev.delayq.cli;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import org.jspecify.annotations.NullMarked;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
  private static final JavaClasses CLASSES = new ClassFileImporter().importPath("target/classes");

  @Test
  void dependenciesRunOneWay() {
    layeredArchitecture()
        .consideringOnlyDependenciesInLayers()
        .ensureAllClassesAreContainedInArchitecture()
        .layer("main")
        .definedBy("dev.delayq.cli")
        .layer("command")
        .definedBy("dev.delayq.cli.command")
        .layer("option")
        .definedBy("dev.delayq.cli.option")
        .layer("terminal")
        .definedBy("dev.delayq.cli.terminal")
        .whereLayer("main")
        .mayOnlyAccessLayers("command", "terminal")
        .whereLayer("command")
        .mayOnlyAccessLayers("option", "terminal")
        .whereLayer("option")
        .mayOnlyAccessLayers("terminal")
        .whereLayer("terminal")
        .mayNotAccessAnyLayer()
        .check(CLASSES);
  }

  @Test
  void coresInternalsAreLeftToTheInspectModule() {
    noClasses()
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("dev.delayq.internal..", "com.rabbitmq..")
        .check(CLASSES);
  }

  @Test
  void everyPackageIsNullMarked() {
    assertThat(CLASSES.stream().map(JavaClass::getPackage).distinct())
        .allMatch(each -> each.isAnnotatedWith(NullMarked.class));
  }
}
