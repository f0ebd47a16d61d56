module git.example/sample/gateway

go 1.22
