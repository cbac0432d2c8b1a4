package tranche;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.springframework.batch.core.ExitStatus;
import org.springframework.batch.core.listener.StepExecutionListener;
import org.springframework.batch.core.step.Step;
import org.springframework.batch.core.step.StepExecution;
import org.springframework.batch.core.step.builder.StepBuilder;
import org.springframework.batch.infrastructure.repeat.RepeatStatus;
import org.springframework.core.retry.RetryPolicy;
import tranche.Report.Event;
import tranche.Scenario.Node;

/** Builds the steps of one launch, which report how they end. */
record Steps(Database database, int launch, Report report) {

  Step build(Node node) {
    var builder = new StepBuilder(node.name(), database.repository);
    // Registered first, so that it hears afterStep last.
    builder.listener(
        new StepExecutionListener() {
          @Override
          public ExitStatus afterStep(StepExecution step) {
            report.events.add(Event.ran(step, database.rows(node.name())));
            return null;
          }
        });
    builder.allowStartIfComplete(node.allowStartIfComplete());
    if (node.startLimit() > 0) {
      builder.startLimit(node.startLimit());
    }
    return node.chunk() == null ? tasklet(builder, node) : chunk(builder, node);
  }

  private Step tasklet(StepBuilder builder, Node node) {
    var turn = new AtomicInteger();
    builder.listener(
        new StepExecutionListener() {
          @Override
          public ExitStatus afterStep(StepExecution step) {
            var code = node.outcome(launch, turn.getAndIncrement()).exitCode();
            return code == null ? null : new ExitStatus(code);
          }
        });
    return builder
        .tasklet(
            (contribution, context) -> {
              if (node.outcome(launch, turn.get()).status().equals("FAILED")) {
                throw new IllegalStateException("failed as scripted");
              }
              return RepeatStatus.FINISHED;
            },
            database.transactions)
        .build();
  }

  private Step chunk(StepBuilder builder, Node node) {
    var chunk = node.chunk();
    var processing = new Faults(chunk.fail().process(), launch);
    var writing = new Faults(chunk.fail().write(), launch);
    var step =
        builder
            .<String, String>chunk(chunk.chunkSize())
            .transactionManager(database.transactions)
            .reader(new ScriptedReader(chunk.items(), new Faults(chunk.fail().read(), launch)))
            .processor(
                item -> {
                  Faults.raise(processing.strike(List.of(item)));
                  return chunk.filter().contains(item) ? null : item;
                })
            .writer(
                items -> {
                  // Refused before any row goes in, as a retry stays in the same transaction.
                  Faults.raise(writing.strike(items.getItems()));
                  database.insert(node.name(), items.getItems());
                });
    if (chunk.maxAttempts() > 1 || chunk.skipLimit() != 0) {
      step.faultTolerant()
          .retryPolicy(
              RetryPolicy.builder()
                  .maxRetries(chunk.maxAttempts() - 1)
                  .delay(Duration.ZERO)
                  .includes(Faults.Passing.class, Faults.BadAndPassing.class)
                  .build());
    }
    if (chunk.skipLimit() != 0) {
      step.skip(Faults.Bad.class)
          .skipLimit(chunk.skipLimit() < 0 ? Integer.MAX_VALUE : chunk.skipLimit());
    }
    return step.build();
  }
}
