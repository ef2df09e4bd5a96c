package dev.delayq.inspect;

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
        .layer("fleet")
        .definedBy("dev.delayq.inspect")
        .layer("doctor")
        .definedBy("dev.delayq.inspect.doctor")
        .layer("broker")
        .definedBy("dev.delayq.inspect.broker")
        .layer("support")
        .definedBy("dev.delayq.inspect.support")
        .whereLayer("fleet")
        .mayOnlyAccessLayers("doctor", "broker", "support")
        .whereLayer("doctor")
        .mayOnlyAccessLayers("broker", "support")
        .whereLayer("broker")
        .mayOnlyAccessLayers("support")
        .whereLayer("support")
        .mayNotAccessAnyLayer()
        .check(CLASSES);
  }

  @Test
  void onlyTheBrokerPackageUsesCoresInternals() {
    noClasses()
        .that()
        .resideOutsideOfPackage("dev.delayq.inspect.broker")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("dev.delayq.internal..")
        .because("a change to them should touch one package here")
        .check(CLASSES);
  }

  @Test
  void everyPackageIsNullMarked() {
    assertThat(CLASSES.stream().map(JavaClass::getPackage).distinct())
        .allMatch(each -> each.isAnnotatedWith(NullMarked.class));
  }
}
