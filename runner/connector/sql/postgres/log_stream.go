package postgres

import (
	"context"
	"time"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/tranche-dev/tranche/runner"
)

// signOfLife is how often the server hears from a reader that is at work.
const signOfLife = 10 * time.Second

// stream is the messages of the transactions that committed between two places of the log.
// It confirms nothing, so the slot stays where it is.
type stream struct {
	conn *pgconn.PgConn
	end  uint64
	// open says that a transaction has begun and not ended.
	open   bool
	ended  bool
	peeked pglogrepl.Message
	spoke  time.Time
	stop   func() bool
}

func startStream(ctx context.Context, conn *pgconn.PgConn, slot string, from, end uint64) (*stream, error) {
	err := pglogrepl.StartReplication(ctx, conn, slot, pglogrepl.LSN(from), pglogrepl.StartReplicationOptions{
		PluginArgs: []string{"proto_version '1'", "publication_names '" + slot + "'"},
	})
	if err != nil {
		return nil, classifyReplication(ctx, conn, err)
	}
	// Watching the context once is much cheaper than for each message.
	socket := conn.Conn()
	return &stream{conn: conn, end: end, spoke: time.Now(), stop: context.AfterFunc(ctx, func() { _ = socket.Close() })}, nil
}

// next returns nil at the end.
func (s *stream) next(ctx context.Context) (pglogrepl.Message, error) {
	message, err := s.peek(ctx)
	s.peeked = nil
	return message, err
}

func (s *stream) peek(ctx context.Context) (_ pglogrepl.Message, err error) {
	if s.peeked == nil && !s.ended {
		s.peeked, err = s.receive(ctx)
		s.ended = s.peeked == nil && err == nil
	}
	return s.peeked, classifyReplication(ctx, s.conn, err)
}

func (s *stream) receive(ctx context.Context) (pglogrepl.Message, error) {
	for asked := false; ; {
		if asked || time.Since(s.spoke) > signOfLife {
			if err := pglogrepl.SendStandbyStatusUpdate(ctx, s.conn, pglogrepl.StandbyStatusUpdate{}); err != nil {
				return nil, runner.Transient(err)
			}
			s.spoke, asked = time.Now(), false
		}
		received, err := s.conn.ReceiveMessage(context.Background()) //nolint:contextcheck // The socket closes with the context.
		if err != nil {
			return nil, err
		}
		switch received := received.(type) {
		case *pgproto3.ErrorResponse:
			return nil, pgconn.ErrorResponseToPgError(received)
		case *pgproto3.CopyDone, *pgproto3.CommandComplete:
			return nil, &pgconn.PgError{Code: adminShutdown, Severity: "FATAL", Message: "the server has ended the log's stream"}
		case *pgproto3.CopyData:
			if received.Data[0] == pglogrepl.XLogDataByteID {
				return s.parse(received.Data[1:])
			}
			alive, err := pglogrepl.ParsePrimaryKeepaliveMessage(received.Data[1:])
			if err != nil || !s.open && uint64(alive.ServerWALEnd) >= s.end {
				return nil, err
			}
			asked = alive.ReplyRequested
		}
	}
}

func (s *stream) parse(data []byte) (pglogrepl.Message, error) {
	log, err := pglogrepl.ParseXLogData(data)
	if err != nil {
		return nil, err
	}
	message, err := pglogrepl.Parse(log.WALData)
	switch message := message.(type) {
	case *pglogrepl.BeginMessage:
		if uint64(message.FinalLSN) >= s.end {
			return nil, nil
		}
		s.open = true
	case *pglogrepl.CommitMessage:
		s.open = false
	}
	return message, err
}
