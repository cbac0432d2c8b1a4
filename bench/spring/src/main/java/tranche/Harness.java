package tranche;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.logging.LogManager;
import org.springframework.batch.core.configuration.support.MapJobRegistry;
import org.springframework.batch.core.job.AbstractJob;
import org.springframework.batch.core.job.SimpleJob;
import org.springframework.batch.core.job.flow.FlowJob;
import org.springframework.batch.core.job.parameters.JobParameters;
import org.springframework.batch.core.launch.JobInstanceAlreadyCompleteException;
import org.springframework.batch.core.launch.JobRestartException;
import org.springframework.batch.core.launch.support.TaskExecutorJobOperator;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.json.JsonMapper;
import tranche.Scenario.Node;

/** Reads one job a line as JSON, runs it on Spring Batch, and prints a report of each launch. */
public final class Harness {
  private final Database database = new Database();
  private final TaskExecutorJobOperator operator = new TaskExecutorJobOperator();

  private Harness() throws Exception {
    operator.setJobRepository(database.repository);
    operator.setJobRegistry(new MapJobRegistry());
    operator.afterPropertiesSet();
  }

  public static void main(String[] arguments) throws Exception {
    LogManager.getLogManager().reset(); // Every scripted failure would print a stack trace.
    var json =
        JsonMapper.builder()
            .disable(DeserializationFeature.FAIL_ON_NULL_FOR_PRIMITIVES)
            .enable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
            .build();
    var harness = new Harness();
    var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line; (line = input.readLine()) != null; ) {
      System.out.println(json.writeValueAsString(harness.run(json.readValue(line, Scenario.class))));
    }
  }

  private List<Report> run(Scenario scenario) throws Exception {
    database.clearRows();
    var reports = new ArrayList<Report>();
    for (int launch = 1; launch <= scenario.launches(); launch++) {
      reports.add(launch(scenario, launch));
    }
    return reports;
  }

  private Report launch(Scenario scenario, int launch) throws Exception {
    var report = new Report();
    var job = build(scenario, new Steps(database, launch, report), report);
    try {
      var execution = operator.start(job, new JobParameters());
      report.status = execution.getStatus().name();
      report.exitCode = execution.getExitStatus().getExitCode();
      for (String name : job.getStepNames()) {
        var step = database.repository.getLastStepExecution(execution.getJobInstance(), name);
        if (step != null) {
          report.stepStatus.put(name, step.getStatus().name());
        }
      }
    } catch (JobInstanceAlreadyCompleteException | JobRestartException refusal) {
      report.refused = refusal.getClass().getSimpleName();
    }
    return report;
  }

  private AbstractJob build(Scenario scenario, Steps steps, Report report) throws Exception {
    AbstractJob job;
    if (scenario.steps().stream().allMatch(Node::isPlainStep)) {
      var list = new SimpleJob(scenario.name());
      scenario.steps().forEach(node -> list.addStep(steps.build(node)));
      job = list;
    } else {
      var flow = new FlowJob(scenario.name());
      flow.setFlow(new Flows(steps, report).build(scenario.steps()));
      job = flow;
    }
    job.setJobRepository(database.repository);
    job.setRestartable(!scenario.notRestartable());
    job.afterPropertiesSet();
    return job;
  }
}
