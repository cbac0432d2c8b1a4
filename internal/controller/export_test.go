package controller

// NewInformer is for the tests that have an API server.
var NewInformer = newInformer
