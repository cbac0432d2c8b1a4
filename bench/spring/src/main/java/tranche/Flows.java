package tranche;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.springframework.batch.core.job.flow.Flow;
import org.springframework.batch.core.job.flow.FlowExecutionStatus;
import org.springframework.batch.core.job.flow.FlowExecutor;
import org.springframework.batch.core.job.flow.State;
import org.springframework.batch.core.job.flow.support.DefaultStateTransitionComparator;
import org.springframework.batch.core.job.flow.support.SimpleFlow;
import org.springframework.batch.core.job.flow.support.StateTransition;
import org.springframework.batch.core.job.flow.support.state.DecisionState;
import org.springframework.batch.core.job.flow.support.state.EndState;
import org.springframework.batch.core.job.flow.support.state.SplitState;
import org.springframework.batch.core.job.flow.support.state.StepState;
import tranche.Report.Event;
import tranche.Scenario.Node;
import tranche.Scenario.Transition;

/**
 * Builds flows from Spring Batch's own states, with exactly the transitions given. The subclasses
 * only report what the states do.
 */
record Flows(Steps steps, Report report) {
  /** Spring Batch never leaves a loop of steps that a restart skips. */
  private static final int MAX_SKIPS = 10;

  Flow build(List<Node> nodes) {
    var all = new ArrayList<StateTransition>();
    for (Node node : nodes) {
      State state = state(node);
      for (Transition transition : transitions(node)) {
        String target = transition.to();
        if (!transition.action().equals("next")) {
          State end = end(node, transition);
          all.add(StateTransition.createStateTransition(state, transition.on(), end.getName()));
          all.add(
              target == null
                  ? StateTransition.createEndStateTransition(end)
                  : StateTransition.createStateTransition(end, target));
        } else {
          all.add(StateTransition.createStateTransition(state, transition.on(), target));
        }
      }
    }
    var flow = new SimpleFlow(nodes.get(0).name() + "-flow");
    flow.setStateTransitionComparator(new DefaultStateTransitionComparator());
    flow.setStateTransitions(all);
    try {
      flow.afterPropertiesSet(); // Until then, a branch does not list its steps.
    } catch (Exception invalid) {
      throw new IllegalArgumentException(invalid);
    }
    return flow;
  }

  private static List<Transition> transitions(Node node) {
    if (!node.transitions().isEmpty()) {
      return node.transitions();
    }
    return List.of(
        new Transition("FAILED*", "fail", null, null),
        new Transition("*", node.next() == null ? "end" : "next", node.next(), null));
  }

  private State state(Node node) {
    return switch (node.type()) {
      case "decider" -> decider(node);
      case "split" -> split(node);
      default -> step(node);
    };
  }

  private State step(Node node) {
    var skips = new AtomicInteger();
    return new StepState(node.name(), steps.build(node)) {
      @Override
      public FlowExecutionStatus handle(FlowExecutor executor) throws Exception {
        long before = runs(node);
        var status = super.handle(executor);
        if (runs(node) == before) {
          report.events.add(Event.of("skipped", node.name()));
          if (skips.incrementAndGet() > MAX_SKIPS) {
            throw new IllegalStateException("endless loop");
          }
        }
        return status;
      }
    };
  }

  private long runs(Node node) {
    return report.events.stream()
        .filter(event -> event.kind().equals("ran") && event.node().equals(node.name()))
        .count();
  }

  private State decider(Node node) {
    var turn = new AtomicInteger();
    return new DecisionState(
        (job, step) -> {
          int last = node.results().size() - 1;
          return new FlowExecutionStatus(node.results().get(Math.min(turn.getAndIncrement(), last)));
        },
        node.name());
  }

  private State split(Node node) {
    var split =
        new SplitState(node.flows().stream().map(this::build).toList(), node.name()) {
          @Override
          public FlowExecutionStatus handle(FlowExecutor executor) throws Exception {
            report.events.add(Event.of("split", node.name()));
            var status = super.handle(executor);
            if (status.isStop()) {
              report.events.add(Event.of("branchStopped", node.name()));
            }
            return status;
          }
        };
    split.setTaskExecutor(Flows::runAndWait);
    return split;
  }

  /** Gives each branch its own thread, as usual, but in turn, so that every run is the same. */
  private static void runAndWait(Runnable branch) {
    CompletableFuture.runAsync(branch, task -> new Thread(task).start()).join();
  }

  private State end(Node node, Transition transition) {
    var status =
        switch (transition.action()) {
          case "end" -> FlowExecutionStatus.COMPLETED;
          case "fail" -> FlowExecutionStatus.FAILED;
          default -> FlowExecutionStatus.STOPPED;
        };
    var code = transition.exitCode() == null ? status.getName() : transition.exitCode();
    return new EndState(status, code, node.name() + " on " + transition.on(), status.isStop()) {
      @Override
      public FlowExecutionStatus handle(FlowExecutor executor) throws Exception {
        var result = super.handle(executor);
        if (status.isStop()) {
          report.events.add(Event.of(result.isStop() ? "stopped" : "passedStop", node.name()));
        }
        return result;
      }
    };
  }
}
