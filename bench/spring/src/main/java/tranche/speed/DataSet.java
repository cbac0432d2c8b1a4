package tranche.speed;

import org.springframework.batch.infrastructure.item.ItemProcessor;
import org.springframework.batch.infrastructure.item.database.ItemPreparedStatementSetter;
import org.springframework.batch.infrastructure.item.file.LineMapper;
import org.springframework.batch.infrastructure.item.file.separator.RecordSeparatorPolicy;
import org.springframework.batch.infrastructure.item.file.transform.LineAggregator;

/** What the jobs need to know of a file, whose rows are T, and V once they are transformed. */
record DataSet<T, V>(
    String name,
    String columns,
    String added,
    RecordSeparatorPolicy separator,
    LineMapper<T> mapper,
    ItemPreparedStatementSetter<T> binder,
    ItemProcessor<T, V> processor,
    LineAggregator<V> aggregator) {

  String insert() {
    return "INSERT INTO %s (%s) VALUES (%s)".formatted(name, columns, columns.replaceAll("\\w+", "?"));
  }
}
