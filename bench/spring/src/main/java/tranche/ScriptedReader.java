package tranche;

import java.util.List;
import org.springframework.batch.infrastructure.item.ExecutionContext;
import org.springframework.batch.infrastructure.item.ItemStreamReader;

/** Reads a list, resuming by position. */
final class ScriptedReader implements ItemStreamReader<String> {
  static final String POSITION = "position";

  private final List<String> items;
  private final Faults faults;
  private int next;

  ScriptedReader(List<String> items, Faults faults) {
    this.items = items;
    this.faults = faults;
  }

  @Override
  public void open(ExecutionContext context) {
    next = context.getInt(POSITION, 0);
  }

  @Override
  public void update(ExecutionContext context) {
    context.putInt(POSITION, next);
  }

  @Override
  public String read() {
    if (next == items.size()) {
      return null;
    }
    var item = items.get(next);
    var fault = faults.strike(List.of(item));
    if (fault == null || fault.times() == 0) {
      next++;
    }
    Faults.raise(fault);
    return item;
  }
}
