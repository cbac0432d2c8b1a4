package view

// A pod answers the command that has started it through its log, in lines that begin with these.
const (
	// ResultPrefix marks a record, for standard output.
	ResultPrefix = "result: "
	// ReportPrefix marks text for a person.
	ReportPrefix = "report: "
	// AnswerBegins is a line of its own. A log that lacks it has been cut.
	AnswerBegins = "answer:"
)
