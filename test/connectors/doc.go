// Package connectors tests the connectors of stores, brokers and services, each on its real server.
package connectors
