package dev.delayq.testkit;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;

import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
  @Test
  void theKitSeesOfCoreOnlyWhatABrokerNeeds() {
    String allowed =
        "broker\\.|support\\.(Checks|Deadline|Pace|Text)|keys\\.Key(Table|Log)|handle\\.Verdict|client\\.(Delay(Queue|Client)Builder|StoredMessage)"
            + "|format\\.(Destination|InboundMessage|KeyRecord|PauseMarker|ResourceNames)"
            + "|layout\\.(DelaySettings|OutboundMessage|PublishRoute|Topology)";
    classes()
        .should()
        .onlyDependOnClassesThat()
        .haveNameNotMatching("dev\\.delayq\\.internal\\.(?!" + allowed + ").*")
        .check(
            new ClassFileImporter()
                .withImportOption(new ImportOption.DoNotIncludeTests())
                .importPackages("dev.delayq.testkit"));
  }
}
