package cluster

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/tranche-dev/tranche/internal/view"
)

// Answer copies what the last pod of a run that has ended has written for whoever asked: records, and text for a person.
func (c *Client) Answer(ctx context.Context, run string, results, report io.Writer) error {
	log, err := c.lastLog(ctx, run)
	if err != nil {
		return fmt.Errorf("the answer is in the log of the run's pod, which cannot be read: %w", err)
	}
	defer log.Close()
	begun := false
	for lines := bufio.NewReader(log); ; {
		line, readErr := lines.ReadString('\n')
		begun = begun || line == view.AnswerBegins+"\n"
		if text, ok := strings.CutPrefix(line, view.ResultPrefix); ok && begun {
			_, err = io.WriteString(results, text)
		} else if text, ok := strings.CutPrefix(line, view.ReportPrefix); ok && begun {
			_, err = io.WriteString(report, view.Printable(text))
		}
		switch {
		case err != nil:
			return err
		case errors.Is(readErr, io.EOF) && !begun:
			return errors.New("the log of the run's pod lacks the beginning of its answer")
		case errors.Is(readErr, io.EOF):
			return nil
		case readErr != nil:
			return readErr
		}
	}
}

// lastLog follows a log to its end. A quick run can end before the kubelet says that its pod has started.
func (c *Client) lastLog(ctx context.Context, run string) (io.ReadCloser, error) {
	const patience = 30
	for try := 1; ; try++ {
		pods, err := c.Pods(ctx, run)
		if err != nil {
			return nil, err
		}
		if len(pods) == 0 {
			return nil, ErrNoLog
		}
		log, err := c.Log(ctx, &pods[len(pods)-1], true)
		if !errors.Is(err, ErrNoLog) || try == patience {
			return log, err
		}
		time.Sleep(reconnectAfter)
	}
}
