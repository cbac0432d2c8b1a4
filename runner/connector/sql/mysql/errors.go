package mysql

import (
	dbsql "database/sql"
	dbdriver "database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/tranche-dev/tranche/internal/connect/sqldriver"
	"github.com/tranche-dev/tranche/runner"
)

// Error numbers, named as in the servers' error references without ER_.
const (
	checkread                  = 1020
	conCountError              = 1040
	dbaccessDenied             = 1044
	nonUniq                    = 1052
	tableaccessDenied          = 1142
	columnaccessDenied         = 1143
	noSuchTable                = 1146
	netPacketTooLarge          = 1153
	warningNotCompleteRollback = 1196
	tooManyUserConnections     = 1203
	lockWaitTimeout            = 1205
	lockDeadlock               = 1213
	noReferencedRow            = 1216
	rowIsReferenced            = 1217
	userLimitReached           = 1226
	notSupportedYet            = 1235
	cantAggregate2Collations   = 1267
	cantAggregate3Collations   = 1270
	warnDataTruncated          = 1265
	optionPreventsStatement    = 1290
	spDoesNotExist             = 1305
	queryInterrupted           = 1317
	truncatedWrongValue        = 1366
	viewCheckFailed            = 1369
	xaerRmfail                 = 1399
	rowIsReferenced2           = 1451
	noReferencedRow2           = 1452
	noPartitionForGivenValue   = 1526
	signalException            = 1644
	dataOutOfRange             = 1690
	readOnlyTransaction        = 1792
	readOnlyMode               = 1836
	connectionKilled           = 1927
	checkConstraintViolated    = 3819
	cannotConvertString        = 3854
	impossibleStringConversion = 3988
	clientInteractionTimeout   = 4031
	autoincOutOfRange          = 167
)

func classify(err error) error {
	server, ok := errors.AsType[*mysql.MySQLError](err)
	switch {
	case !ok && isLost(err):
		return runner.Transient(fmt.Errorf("no connection to MySQL: %w", err))
	case errors.Is(err, mysql.ErrNoTLS):
		return fmt.Errorf("%w; %s", err, sqldriver.NoTLSAdvice)
	case errors.Is(err, mysql.ErrCleartextPassword):
		return errors.New("the server asked for the password itself, which is never sent; " +
			"give the user caching_sha2_password or mysql_native_password")
	case !ok:
		return err
	case isTransient(server):
		return runner.Transient(err)
	case isRowsFault(server):
		return &sqldriver.DataError{
			Index: -1, Err: err, ForeignKey: hasNumber(err, noReferencedRow, rowIsReferenced, noReferencedRow2, rowIsReferenced2),
		}
	}
	return err
}

func isLost(err error) bool {
	socket, broken := errors.AsType[*net.OpError](err)
	return broken && socket.Op != "remote error" || errors.Is(err, mysql.ErrInvalidConn) || errors.Is(err, dbdriver.ErrBadConn) ||
		errors.Is(err, dbsql.ErrConnDone) || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}

func isTransient(err *mysql.MySQLError) bool {
	switch err.Number {
	case checkread, conCountError, tooManyUserConnections, lockWaitTimeout, lockDeadlock, userLimitReached,
		readOnlyMode, connectionKilled, queryInterrupted, clientInteractionTimeout:
		return true
	case optionPreventsStatement: // A replica, or a primary that has just become one.
		return strings.Contains(err.Message, "read-only") || strings.Contains(err.Message, "read_only")
	case netPacketTooLarge:
		return false
	}
	return string(err.SQLState[:]) == "08S01"
}

func isRowsFault(err *mysql.MySQLError) bool {
	switch err.Number {
	case nonUniq, autoincOutOfRange:
		return false
	case warnDataTruncated, truncatedWrongValue, viewCheckFailed, noPartitionForGivenValue, signalException, checkConstraintViolated,
		cannotConvertString, impossibleStringConversion:
		return true
	case cantAggregate2Collations, cantAggregate3Collations: // A value has characters that its column's set lacks.
		return strings.Contains(err.Message, "COERCIBLE") && strings.Count(err.Message, "IMPLICIT") == 1
	}
	class := string(err.SQLState[:2])
	return class == "22" || class == "23"
}

func hasNumber(err error, numbers ...uint16) bool {
	server, ok := errors.AsType[*mysql.MySQLError](err)
	return ok && slices.Contains(numbers, server.Number)
}
