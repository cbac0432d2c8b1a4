package tranche.speed;

import java.math.BigDecimal;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.time.LocalDate;
import java.util.Locale;
import org.springframework.batch.infrastructure.item.file.separator.SimpleRecordSeparatorPolicy;

/** A row of trades.csv, mapped by hand so that no reflection or FieldSet is involved. */
record Trade(
    long id,
    int account,
    String symbol,
    String name,
    String side,
    BigDecimal price,
    int quantity,
    LocalDate tradedOn) {

  static final DataSet<Trade, Valued> DATA =
      new DataSet<>(
          "trades",
          "id,account,symbol,name,side,price,quantity,traded_on",
          "amount",
          new SimpleRecordSeparatorPolicy(),
          (line, number) -> parse(line),
          Trade::bind,
          trade -> trade.quantity > 500 ? trade.value() : null,
          Valued::line);

  static Trade parse(String line) {
    var cells = new Cells(line);
    return new Trade(
        Long.parseLong(cells.next()),
        Integer.parseInt(cells.next()),
        cells.next(),
        cells.next(),
        cells.next(),
        new BigDecimal(cells.next()),
        Integer.parseInt(cells.next()),
        cells.nextDate());
  }

  void bind(PreparedStatement insert) throws SQLException {
    insert.setLong(1, id);
    insert.setInt(2, account);
    insert.setString(3, symbol);
    insert.setString(4, name);
    insert.setString(5, side);
    insert.setBigDecimal(6, price);
    insert.setInt(7, quantity);
    insert.setObject(8, tradedOn);
  }

  Valued value() {
    var upper = symbol.toUpperCase(Locale.ROOT);
    return new Valued(
        new Trade(id, account, upper, name, side, price, quantity, tradedOn),
        price.multiply(BigDecimal.valueOf(quantity)));
  }

  record Valued(Trade trade, BigDecimal amount) {
    String line() {
      return new StringBuilder(96)
          .append(trade.id).append(',')
          .append(trade.account).append(',')
          .append(Cells.quote(trade.symbol)).append(',')
          .append(Cells.quote(trade.name)).append(',')
          .append(Cells.quote(trade.side)).append(',')
          .append(trade.price).append(',')
          .append(trade.quantity).append(',')
          .append(trade.tradedOn).append(',')
          .append(amount)
          .toString();
    }
  }
}
