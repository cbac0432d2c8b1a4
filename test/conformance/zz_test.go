//go:build conformance
package conformance
import ("os";"os/exec")
func cached(c *exec.Cmd) ([]byte,error){ if b,err:=os.ReadFile("/tmp/F-cache");err==nil{return b,nil}; b,err:=c.Output(); if err==nil{os.WriteFile("/tmp/F-cache",b,0o644)}; return b,err}
