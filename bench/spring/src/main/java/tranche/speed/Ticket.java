package tranche.speed;

import java.math.BigDecimal;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Types;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.Locale;
import org.springframework.batch.infrastructure.item.file.separator.DefaultRecordSeparatorPolicy;

/** A row of tickets.csv, mapped by hand as a trade is. */
record Ticket(
    String code,
    LocalDateTime openedAt,
    LocalDateTime updatedAt,
    LocalDateTime closedAt,
    LocalDate dueOn,
    long customer,
    Integer agent,
    String email,
    String contact,
    String country,
    String city,
    String channel,
    int priority,
    boolean urgent,
    boolean answered,
    Boolean satisfied,
    double latitude,
    double longitude,
    double hours,
    Double score,
    BigDecimal refund,
    int replies,
    String subject,
    String body,
    String resolution) {

  static final DataSet<Ticket, Valued> DATA =
      new DataSet<>(
          "tickets",
          "code,opened_at,updated_at,closed_at,due_on,customer,agent,email,contact,country,"
              + "city,channel,priority,urgent,answered,satisfied,latitude,longitude,hours,"
              + "score,refund,replies,subject,body,resolution",
          "minutes,waiting",
          new DefaultRecordSeparatorPolicy(),
          (line, number) -> parse(line),
          Ticket::bind,
          ticket -> ticket.priority > 1 ? ticket.value() : null,
          Valued::line);

  static Ticket parse(String line) {
    var cells = new Cells(line);
    return new Ticket(
        cells.next(),
        cells.nextTimestamp(),
        cells.nextTimestamp(),
        cells.nextTimestamp(),
        cells.nextDate(),
        Long.parseLong(cells.next()),
        cells.nextInteger(),
        cells.next(),
        cells.next(),
        cells.next(),
        cells.next(),
        cells.next(),
        cells.nextInteger(),
        cells.nextBoolean(),
        cells.nextBoolean(),
        cells.nextBoolean(),
        cells.nextDouble(),
        cells.nextDouble(),
        cells.nextDouble(),
        cells.nextDouble(),
        cells.nextDecimal(),
        cells.nextInteger(),
        cells.next(),
        cells.next(),
        cells.next());
  }

  void bind(PreparedStatement insert) throws SQLException {
    insert.setString(1, code);
    insert.setObject(2, openedAt, Types.TIMESTAMP);
    insert.setObject(3, updatedAt, Types.TIMESTAMP);
    insert.setObject(4, closedAt, Types.TIMESTAMP);
    insert.setObject(5, dueOn, Types.DATE);
    insert.setLong(6, customer);
    insert.setObject(7, agent, Types.INTEGER);
    insert.setString(8, email);
    insert.setString(9, contact);
    insert.setString(10, country);
    insert.setString(11, city);
    insert.setString(12, channel);
    insert.setInt(13, priority);
    insert.setBoolean(14, urgent);
    insert.setBoolean(15, answered);
    insert.setObject(16, satisfied, Types.BOOLEAN);
    insert.setDouble(17, latitude);
    insert.setDouble(18, longitude);
    insert.setDouble(19, hours);
    insert.setObject(20, score, Types.DOUBLE);
    insert.setBigDecimal(21, refund);
    insert.setInt(22, replies);
    insert.setString(23, subject);
    insert.setString(24, body);
    insert.setString(25, resolution);
  }

  Valued value() {
    return new Valued(this, email.toLowerCase(Locale.ROOT), hours * 60, urgent && !answered);
  }

  record Valued(Ticket ticket, String email, double minutes, boolean waiting) {
    String line() {
      return new StringBuilder(768)
          .append(Cells.quote(ticket.code)).append(',')
          .append(ticket.openedAt).append(',')
          .append(ticket.updatedAt).append(',')
          .append(Cells.orEmpty(ticket.closedAt)).append(',')
          .append(Cells.orEmpty(ticket.dueOn)).append(',')
          .append(ticket.customer).append(',')
          .append(Cells.orEmpty(ticket.agent)).append(',')
          .append(Cells.quote(email)).append(',')
          .append(Cells.quote(ticket.contact)).append(',')
          .append(Cells.quote(ticket.country)).append(',')
          .append(Cells.quote(ticket.city)).append(',')
          .append(Cells.quote(ticket.channel)).append(',')
          .append(ticket.priority).append(',')
          .append(ticket.urgent).append(',')
          .append(ticket.answered).append(',')
          .append(Cells.orEmpty(ticket.satisfied)).append(',')
          .append(ticket.latitude).append(',')
          .append(ticket.longitude).append(',')
          .append(ticket.hours).append(',')
          .append(Cells.orEmpty(ticket.score)).append(',')
          .append(Cells.orEmpty(ticket.refund)).append(',')
          .append(ticket.replies).append(',')
          .append(Cells.quote(ticket.subject)).append(',')
          .append(Cells.quote(ticket.body)).append(',')
          .append(Cells.quote(ticket.resolution)).append(',')
          .append(minutes).append(',')
          .append(waiting)
          .toString();
    }
  }
}
