package dev.delayq.demo;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;

import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
  @Test
  void theDemoUsesOnlyPublicApi() {
    noClasses()
        .should()
        .dependOnClassesThat()
        .resideInAPackage("dev.delayq..internal..")
        .check(
            new ClassFileImporter()
                .withImportOption(new ImportOption.DoNotIncludeTests())
                .importPackages("dev.delayq.demo"));
  }
}
