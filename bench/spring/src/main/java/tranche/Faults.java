package tranche;

import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import tranche.Scenario.Fault;

/** The faults of one phase of one step, in one launch. */
final class Faults {
  static class Bad extends RuntimeException {}

  static class Passing extends RuntimeException {}

  static class BadAndPassing extends Bad {}

  private final List<Fault> faults;
  private final Map<Fault, Integer> struck = new IdentityHashMap<>();

  Faults(List<Fault> all, int launch) {
    faults = all.stream().filter(f -> f.mendedAfter() == 0 || launch <= f.mendedAfter()).toList();
  }

  /** Returns the fault of a call for these items, or null. */
  Fault strike(List<? extends String> items) {
    for (Fault fault : faults) {
      if (items.contains(fault.item())
          && (fault.times() == 0 || struck.merge(fault, 1, Integer::sum) <= fault.times())) {
        return fault;
      }
    }
    return null;
  }

  static void raise(Fault fault) {
    if (fault == null) {
      return;
    }
    if (fault.skippable()) {
      throw fault.retryable() ? new BadAndPassing() : new Bad();
    }
    throw fault.retryable() ? new Passing() : new IllegalStateException("failed as scripted");
  }
}
