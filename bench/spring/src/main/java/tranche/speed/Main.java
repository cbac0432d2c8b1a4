package tranche.speed;

import com.zaxxer.hikari.HikariDataSource;
import java.time.Duration;
import javax.sql.DataSource;
import org.springframework.batch.core.BatchStatus;
import org.springframework.batch.core.configuration.support.MapJobRegistry;
import org.springframework.batch.core.job.builder.JobBuilder;
import org.springframework.batch.core.job.parameters.JobParametersBuilder;
import org.springframework.batch.core.launch.support.TaskExecutorJobOperator;
import org.springframework.batch.core.repository.JobRepository;
import org.springframework.batch.core.repository.support.JdbcJobRepositoryFactoryBean;
import org.springframework.batch.core.step.Step;
import org.springframework.batch.core.step.builder.StepBuilder;
import org.springframework.batch.infrastructure.item.ItemReader;
import org.springframework.batch.infrastructure.item.database.builder.JdbcBatchItemWriterBuilder;
import org.springframework.batch.infrastructure.item.file.builder.FlatFileItemReaderBuilder;
import org.springframework.batch.infrastructure.item.file.builder.FlatFileItemWriterBuilder;
import org.springframework.core.io.ClassPathResource;
import org.springframework.core.io.FileSystemResource;
import org.springframework.jdbc.datasource.init.ResourceDatabasePopulator;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;

/**
 * The benchmark's jobs, wired without an application context, which would only add to the start.
 *
 * <p>{@code schema} creates the job repository in the database at JDBC_URL, and prints the versions
 * in use. {@code load DATA CHUNK} and {@code transform DATA CHUNK} run a job on the trades or the
 * tickets, and print the seconds from its start to its end.
 */
public final class Main {
  private final DataSource database;
  private final PlatformTransactionManager transactions;
  private final JobRepository repository;

  private Main(DataSource database) throws Exception {
    this.database = database;
    transactions = new JdbcTransactionManager(database);
    var factory = new JdbcJobRepositoryFactoryBean();
    factory.setDataSource(database);
    factory.setTransactionManager(transactions);
    factory.afterPropertiesSet();
    repository = factory.getObject();
  }

  public static void main(String[] arguments) throws Exception {
    try (var pool = new HikariDataSource()) {
      pool.setJdbcUrl(System.getenv("JDBC_URL"));
      pool.setMaximumPoolSize(2);
      pool.addDataSourceProperty("reWriteBatchedInserts", "true");
      if (arguments[0].equals("schema")) {
        var schema = new ClassPathResource("org/springframework/batch/core/schema-postgresql.sql");
        new ResourceDatabasePopulator(schema).execute(pool);
        var batch = Step.class.getPackage().getImplementationVersion();
        System.out.println(batch + " on Java " + System.getProperty("java.version"));
        return;
      }
      var main = new Main(pool);
      DataSet<?, ?> data = arguments[1].equals("trades") ? Trade.DATA : Ticket.DATA;
      int chunkSize = Integer.parseInt(arguments[2]);
      var step =
          switch (arguments[0]) {
            case "load" -> main.load(data, chunkSize);
            case "transform" -> main.transform(data, chunkSize);
            default -> throw new IllegalArgumentException("no job is called " + arguments[0]);
          };
      System.out.println(main.run(step).toNanos() / 1e9);
    }
  }

  private Duration run(Step step) throws Exception {
    var operator = new TaskExecutorJobOperator();
    operator.setJobRepository(repository);
    operator.setJobRegistry(new MapJobRegistry());
    operator.afterPropertiesSet();
    var job = new JobBuilder(step.getName(), repository).start(step).build();
    var instance = new JobParametersBuilder().addLong("at", System.currentTimeMillis());
    var execution = operator.start(job, instance.toJobParameters());
    if (execution.getStatus() != BatchStatus.COMPLETED) {
      throw new IllegalStateException(execution.getExitStatus().toString());
    }
    return Duration.between(execution.getStartTime(), execution.getEndTime());
  }

  private <T> Step load(DataSet<T, ?> data, int chunkSize) {
    var writer =
        new JdbcBatchItemWriterBuilder<T>()
            .dataSource(database)
            .sql(data.insert())
            .itemPreparedStatementSetter(data.binder())
            .assertUpdates(false)
            .build();
    return new StepBuilder("load", repository)
        .<T, T>chunk(chunkSize)
        .transactionManager(transactions)
        .reader(reader(data))
        .writer(writer)
        .build();
  }

  private <T, V> Step transform(DataSet<T, V> data, int chunkSize) {
    var writer =
        new FlatFileItemWriterBuilder<V>()
            .name("valued")
            .resource(new FileSystemResource("valued.csv"))
            .headerCallback(header -> header.write(data.columns() + "," + data.added()))
            .lineAggregator(data.aggregator())
            .forceSync(true) // Or the repository could count lines that a power cut has lost.
            .build();
    return new StepBuilder("transform", repository)
        .<T, V>chunk(chunkSize)
        .transactionManager(transactions)
        .reader(reader(data))
        .processor(data.processor())
        .writer(writer)
        .build();
  }

  private static <T> ItemReader<T> reader(DataSet<T, ?> data) {
    return new FlatFileItemReaderBuilder<T>()
        .name(data.name())
        .resource(new FileSystemResource(data.name() + ".csv"))
        .linesToSkip(1)
        .recordSeparatorPolicy(data.separator())
        .lineMapper(data.mapper())
        .build();
  }
}
