package dev.delayq.compat;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import java.io.IOException;
import java.lang.module.ModuleDescriptor;
import java.lang.module.ModuleFinder;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** A program written against a release still compiles and links, or the changelog has its step. */
class ApiIT {

  static Stream<Arguments> jars() {
    return Release.latest().stream()
        .flatMap(
            release ->
                Stream.of(
                    jar(release, Build::core, "dev.delayq.DelayQueue"),
                    jar(release, Build::testkit, "dev.delayq.testkit.InMemoryBroker"),
                    jar(release, Build::devbroker, "dev.delayq.devbroker.DevBroker")));
  }

  private static Arguments jar(Release release, Function<Build, Path> jar, String mainType) {
    return argumentSet(release + " " + mainType, release, jar, mainType);
  }

  @ParameterizedTest
  @MethodSource("jars")
  void typesAndMembersAreKeptOrTheChangelogNamesThem(
      Release release, Function<Build, Path> jar, String mainType) throws IOException {
    Build old = release.build();
    Build current = Build.current();
    ApiComparison comparison =
        new ApiComparison(
            jar.apply(old),
            ClassPath.withLibraries(old.apiJars()),
            jar.apply(current),
            ClassPath.withLibraries(current.apiJars()));

    assertThat(comparison.comparedTypes()).contains(mainType);
    String steps = release.upgradeSteps();
    assertThat(comparison.breaks())
        .as("changes that break users of %s, with no step in the changelog", release)
        .allSatisfy(change -> assertThat(steps).contains("`" + nameOf(change)));
  }

  @ParameterizedTest
  @MethodSource("jars")
  void theModuleKeepsItsNameAndExports(Release release, Function<Build, Path> jar) {
    ModuleDescriptor old = descriptor(jar.apply(release.build()));
    ModuleDescriptor current = descriptor(jar.apply(Build.current()));

    assertThat(current.name()).as("module name").isEqualTo(old.name());
    assertThat(apiPackages(old)).isNotEmpty();
    assertThat(apiPackages(current)).as("exports of %s", old.name()).containsAll(apiPackages(old));
    assertThat(transitiveRequires(old))
        .as("'requires transitive' of %s in %s", old.name(), release)
        .isSubsetOf(transitiveRequires(current));
  }

  /** Turns "dev.delayq.Health$Kind.OTHER: FIELD_REMOVED" into "Health.Kind.OTHER". */
  private static String nameOf(String change) {
    return change.replaceFirst("^([a-z]+\\.)+", "").replaceFirst("[(: ].*", "").replace('$', '.');
  }

  private static ModuleDescriptor descriptor(Path jar) {
    return ModuleFinder.of(jar).findAll().iterator().next().descriptor();
  }

  private static List<String> apiPackages(ModuleDescriptor module) {
    Stream<String> exported =
        module.isAutomatic()
            ? module.packages().stream()
            : module.exports().stream()
                .filter(export -> !export.isQualified())
                .map(ModuleDescriptor.Exports::source);
    return exported.filter(name -> !ApiComparison.isInternal(name)).toList();
  }

  private static List<String> transitiveRequires(ModuleDescriptor module) {
    return module.requires().stream()
        .filter(each -> each.modifiers().contains(ModuleDescriptor.Requires.Modifier.TRANSITIVE))
        .map(ModuleDescriptor.Requires::name)
        .toList();
  }
}
