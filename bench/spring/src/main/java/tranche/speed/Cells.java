package tranche.speed;

/** Splits one line of CSV, faster than DelimitedLineTokenizer does. */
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
      return cell;
    }
    int close = line.indexOf('"', start + 1);
    while (line.startsWith("\"\"", close)) {
      close = line.indexOf('"', close + 2);
    }
    var cell = line.substring(start + 1, close).replace("\"\"", "\"");
    start = close + 2;
    return cell;
  }

  static String quote(String cell) {
    if (cell.indexOf(',') < 0 && cell.indexOf('"') < 0) {
      return cell;
    }
    return '"' + cell.replace("\"", "\"\"") + '"';
  }
}
