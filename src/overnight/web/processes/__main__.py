from overnight.web.processes.child import main

main()
