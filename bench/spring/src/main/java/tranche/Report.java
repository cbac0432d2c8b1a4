package tranche;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.springframework.batch.core.step.StepExecution;

/** What happened in one launch. */
final class Report {
  /** The exception with which the launch was refused, if it was. */
  public String refused;

  public String status;
  public String exitCode;
  public final List<Event> events = new ArrayList<>();

  /** The status of each step's latest execution, once the launch is over. */
  public final Map<String, String> stepStatus = new TreeMap<>();

  /** Something that happened at a node: ran, skipped, split, branchStopped, stopped or passedStop. */
  record Event(
      String kind,
      String node,
      String status,
      String exitCode,
      Counts counts,
      int position,
      List<String> rows) {

    static Event of(String kind, String node) {
      return new Event(kind, node, null, null, null, 0, null);
    }

    static Event ran(StepExecution step, List<String> rows) {
      var counts =
          new Counts(
              step.getReadCount(),
              step.getWriteCount(),
              step.getFilterCount(),
              step.getReadSkipCount(),
              step.getProcessSkipCount(),
              step.getWriteSkipCount());
      return new Event(
          "ran",
          step.getStepName(),
          step.getStatus().name(),
          step.getExitStatus().getExitCode(),
          counts,
          step.getExecutionContext().getInt(ScriptedReader.POSITION, 0),
          rows);
    }
  }

  record Counts(
      long read, long write, long filter, long readSkip, long processSkip, long writeSkip) {}
}
