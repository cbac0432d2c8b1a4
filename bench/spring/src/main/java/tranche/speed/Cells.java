package tranche.speed;

import java.math.BigDecimal;
import java.time.LocalDate;
import java.time.LocalDateTime;

/** Splits one record of CSV, faster than DelimitedLineTokenizer does. An empty cell is null. */
final class Cells {
  private final String line;
  private int start;

  Cells(String line) {
    this.line = line;
  }

  String next() {
    if (!line.startsWith("\"", start)) {
      int comma = line.indexOf(',', start);
      var cell = line.substring(start, comma < 0 ? line.length() : comma);
      start += cell.length() + 1;
      return cell.isEmpty() ? null : cell;
    }
    int close = line.indexOf('"', start + 1);
    while (line.startsWith("\"\"", close)) {
      close = line.indexOf('"', close + 2);
    }
    var cell = line.substring(start + 1, close).replace("\"\"", "\"");
    start = close + 2;
    return cell;
  }

  Integer nextInteger() {
    var cell = next();
    return cell == null ? null : Integer.valueOf(cell);
  }

  Double nextDouble() {
    var cell = next();
    return cell == null ? null : Double.valueOf(cell);
  }

  Boolean nextBoolean() {
    var cell = next();
    return cell == null ? null : Boolean.valueOf(cell);
  }

  BigDecimal nextDecimal() {
    var cell = next();
    return cell == null ? null : new BigDecimal(cell);
  }

  LocalDate nextDate() {
    var cell = next();
    return cell == null ? null : date(cell);
  }

  LocalDateTime nextTimestamp() {
    var cell = next();
    if (cell == null) {
      return null;
    }
    return date(cell).atTime(number(cell, 11, 13), number(cell, 14, 16), number(cell, 17, 19));
  }

  /** Several times as fast as LocalDate.parse. */
  private static LocalDate date(String text) {
    return LocalDate.of(number(text, 0, 4), number(text, 5, 7), number(text, 8, 10));
  }

  private static int number(String text, int start, int end) {
    return Integer.parseInt(text, start, end, 10);
  }

  static Object orEmpty(Object value) {
    return value == null ? "" : value;
  }

  static String quote(String cell) {
    if (cell == null) {
      return "";
    }
    if (cell.indexOf(',') < 0 && cell.indexOf('"') < 0 && cell.indexOf('\n') < 0) {
      return cell;
    }
    return '"' + cell.replace("\"", "\"\"") + '"';
  }
}
